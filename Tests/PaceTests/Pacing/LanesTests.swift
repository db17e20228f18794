import Testing
import Units

@testable import Pacing
@testable import Records
@testable import Timing

func record(_ text: String, at position: Int) -> Parcel {
    var parcel = Parcel(copying: Array("\(text)\n".utf8))
    parcel.position = position
    return parcel
}

/// Lanes with keys, each at a pace of ten seconds.
func makeLanes(errandsPerKey: Int? = nil) -> Lanes {
    Lanes(
        rules: Rules(pace: .interval(s(10))), hasKeys: true, readiness: Readiness(), errandsPerKey: errandsPerKey,
        seed: 0)
}

/// Adds a lane for each letter, with one record.
func add(_ keys: String, to lanes: inout Lanes) -> [LaneID] {
    keys.utf8.enumerated().map { index, key in
        let lane = [key].withUnsafeBytes { lanes.add(key: $0) }
        lanes.append(record("x", at: index + 1), to: lane)
        return lane
    }
}

@Suite struct LanesTests {
    let refusal = ImposedRules.StoreDenial(nextTurn: s(5), heldUntil: nil)

    func next(of lanes: inout Lanes, at now: Time) -> LaneID? {
        lanes.advance(to: now)
        return lanes.next
    }

    @Test func everyChangeMovesALaneToItsPlace() {
        var lanes = makeLanes(errandsPerKey: 1)
        let all = add("abc", to: &lanes)
        #expect(next(of: &lanes, at: .zero) == all[0])
        lanes.changeSchedule(of: all[0]) { $0.note(refusal) }
        #expect(next(of: &lanes, at: .zero) == all[1])
        lanes.add(Load(errands: 1), to: all[1])
        #expect(next(of: &lanes, at: .zero) == all[2])
        _ = lanes.remove(within: .unlimited, from: all[2])
        #expect(next(of: &lanes, at: .zero) == all[0])
        lanes.add(Load(errands: -1), to: all[1])
        #expect(next(of: &lanes, at: .zero) == all[1])
        #expect(next(of: &lanes, at: s(5)) == all[0])
        #expect(lanes.total.records == 2)
    }

    @Test func aLaneKnowsWhatItsFirstRecordCostsAndWhenItIsDue() {
        var lanes = makeLanes()
        let lane = add("a", to: &lanes)[0]
        lanes.append(record("longer", at: 2), to: lane)
        _ = lanes.remove(within: .oneRecord, from: lane)
        lanes.changeSchedule(of: lane) { $0.spend(Charge(Claim(.least, since: .zero), cost: .least, ended: s(1))) }
        let contender = lanes.contender(in: lane)
        #expect((contender.position, contender.claim.cost.bytes, contender.due) == (2, 7, s(11)))
    }

    @Test(arguments: [false, true]) func theOldestIsTheSameWithAndWithoutItsOrder(keepsOrder: Bool) {
        var lanes = makeLanes()
        let all = add("ab", to: &lanes)
        lanes.append(record("y", at: 3), to: all[0])
        if keepsOrder { lanes.keepAgeOrder() }
        var positions: [Int] = []
        while let lane = lanes.oldest, let parcel = lanes.remove(within: .oneRecord, from: lane) {
            positions.append(parcel.position)
        }
        #expect(positions == [1, 2, 3])
    }

    @Test func recordsThatPassHaveAnOrderOfTheirOwnThatHeedsHolds() {
        var lanes = makeLanes()
        let all = add("ab", to: &lanes)
        for (index, lane) in all.enumerated() { lanes.appendPassing(record("!", at: 3 + index), to: lane) }
        lanes.changeSchedule(of: all[0]) { $0.note(refusal) }
        lanes.advance(to: .zero)
        #expect((lanes.nextPassing, lanes.totalPassing.records) == (all[1], 2))
    }

    @Test func aKeyIsForgottenOnlyWhenItIsIdleAndItsPaceHasPassed() {
        var lanes = makeLanes()
        let all = add("ab", to: &lanes)
        _ = lanes.remove(within: .unlimited, from: all[0])
        lanes.changeSchedule(of: all[0]) { $0.spend(Charge(Claim(.least, since: .zero), cost: .least, ended: .zero)) }
        let forgotten = [s(9), s(10), s(99)].map { lanes.forgetKey(at: $0, toFit: 0, sparing: nil)?.lane }
        let found = "ab".utf8.map { [$0].withUnsafeBytes { lanes.lane(for: $0) } }
        #expect(forgotten == [nil, all[0], nil] && found == [nil, all[1]])
    }
}
