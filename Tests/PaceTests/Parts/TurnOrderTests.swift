import Testing
import Units

@testable import Pacing
@testable import Timing

@Suite struct TurnOrderTests {
    final class Member: HeapMember {
        let rank: Int
        var time: Time
        var heapIndices = SIMD8<Int32>(repeating: -1)

        init(rank: Int, time: Time) {
            self.rank = rank
            self.time = time
        }
    }

    @Test(arguments: 1...5) func theNextIsTheLeastRankThatIsDueOrElseTheSoonest(seed: UInt64) {
        var random = SeededGenerator(seed: seed)
        var order = TurnOrder<Member>(firstSlot: 2)
        var members = (0..<60).map { Member(rank: $0, time: ms(.random(in: 0..<100_000, using: &random) * 60 + $0)) }
        for member in members { order.insert(member, notBefore: member.time) }
        var now = Time.zero
        while !members.isEmpty {
            // A member that is put off is not filed again.
            if let member = members.randomElement(using: &random), !order.isReady(member) { member.time += s(600) }
            now += s(.random(in: 0..<200, using: &random))
            order.advance(to: now, time: \.time, rank: \.rank)
            let expected = members.first { $0.time <= now } ?? members.min { $0.time < $1.time }!
            #expect(order.first === expected)
            order.remove(expected)
            members.removeAll { $0 === expected }
        }
        #expect(order.first == nil)
    }
}
