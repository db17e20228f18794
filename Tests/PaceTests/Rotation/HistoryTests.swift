import Foundation
import Testing

@Suite struct HistoryTests {
    /// `make soak` asks for more.
    static let seeds = Int(ProcessInfo.processInfo.environment["PACE_TEST_HISTORIES"] ?? "") ?? 25

    @Test(arguments: Rotator.allCases) func everyLineComesOnceAndInOrder(rotator: Rotator) {
        for seed in 0..<Self.seeds {
            let history = History(of: rotator, seed: seed)
            history.play()
            #expect(history.fault == nil, "seed \(seed): \(history.story.joined(separator: ", "))")
        }
    }
}
