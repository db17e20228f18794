import Foundation
import Testing

@Suite struct HistoryTests {
    /// `make soak` asks for more.
    static let seeds = Int(ProcessInfo.processInfo.environment["PACE_TEST_HISTORIES"] ?? "") ?? 25

    @Test(arguments: Rotator.allCases) func everyLineComesOnceAndInOrder(rotator: Rotator) {
        // The further seeds end a run just after it has left a file, compress a file between two looks at it, or give a
        // compressed file the time of its successor.
        for seed in Array(0..<Self.seeds) + [191, 394, 682, 1248] {
            let history = History(of: rotator, seed: seed)
            history.play()
            #expect(history.fault == nil, "seed \(seed): \(history.story.joined(separator: ", "))")
        }
    }
}
