import Testing
import Units

@testable import Pacing
@testable import Timing

@Suite struct TurnOrderTests {
    @Test(arguments: 1...5) func theNextIsTheLeastRankThatIsDueOrElseTheSoonest(seed: UInt64) {
        var random = SeededGenerator(seed: seed)
        var order = TurnOrder()
        var times = Slab<Time>()
        var members = (0..<200).map { times.insert(ms(.random(in: 0..<100_000, using: &random) * 200 + $0)) }
        for member in members { order.file(member, notBefore: times[member], rank: member.index) }
        var now = Time.zero
        while !members.isEmpty {
            if let member = members.randomElement(using: &random) {
                times[member] += s(600)
                order.file(member, notBefore: times[member], rank: member.index)
            }
            now += s(.random(in: 0..<200, using: &random))
            order.advance(to: now)
            let expected = members.first { times[$0] <= now } ?? members.min { times[$0] < times[$1] }!
            #expect(order.first == expected)
            order.remove(expected)
            members.removeAll { $0 == expected }
        }
        #expect(order.first == nil)
    }

    @Test func aSlabFreesWhatIsRemovedAndGivesItsIdentifierToAnother() {
        final class Element {}
        var slab = Slab<Element>()
        let identifiers = (0..<100).map { _ in slab.insert(Element()) }
        weak let removed = slab[identifiers[70]]
        _ = slab.remove(identifiers[70])
        let (count, next) = (slab.count, slab.insert(Element()))
        #expect(removed == nil && count == 99 && next == identifiers[70])
    }
}
