import Testing

@testable import Resuming
@testable import Timing

@Suite struct PositionSetTests {
    @Test(arguments: 1...3) func itAgreesWithARangeSet(seed: UInt64) {
        var random = SeededGenerator(seed: seed)
        var (set, model) = (PositionSet(), RangeSet<Int>())
        for step in 1...6000 {
            let start = Int.random(in: 1...40_000, using: &random)
            let range = start..<start + Int.random(in: 0...(step % 1000 == 0 ? 9000 : 6), using: &random)
            if Int.random(in: 0..<3, using: &random) > 0 {
                set.insert(range)
                model.insert(contentsOf: range)
            } else {
                set.remove(range)
                model.remove(contentsOf: range)
            }
        }
        #expect(model.ranges.count > 1024)
        #expect(set.ranges == Array(model.ranges))
        #expect((0...50_000).allSatisfy { set.contains($0) == model.contains($0) })
        set.remove(0..<60_000)
        #expect(set.isEmpty)
    }
}
