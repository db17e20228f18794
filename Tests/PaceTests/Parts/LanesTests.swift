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

@Suite struct LanesTests {
    func makeLanes(errandsPerKey: Int? = nil) -> Lanes {
        Lanes(
            rules: Rules(pace: .interval(s(10))), hasKeys: true, gathering: Gathering(), errandsPerKey: errandsPerKey,
            seed: 0
        )
    }

    /// Adds a lane for each letter, with one record.
    func add(_ keys: String, to lanes: inout Lanes) -> [Lane] {
        keys.utf8.enumerated().map { index, key in
            let lane = [key].withUnsafeBytes { lanes.add(key: $0) }
            lanes.append(record("x", at: index + 1), to: lane)
            return lane
        }
    }

    func next(of lanes: inout Lanes, at now: Time) -> Lane? {
        lanes.advance(to: now)
        return lanes.next
    }

    @Test func everyChangeMovesALaneToItsPlace() {
        var lanes = makeLanes(errandsPerKey: 1)
        let all = add("abc", to: &lanes)
        #expect(next(of: &lanes, at: .zero) === all[0])
        lanes.changeSchedule(of: all[0]) { $0.note(.init(nextTurn: s(5), heldUntil: nil)) }
        #expect(next(of: &lanes, at: .zero) === all[1])
        lanes.add(Load(errands: 1), to: all[1])
        #expect(next(of: &lanes, at: .zero) === all[2])
        _ = lanes.remove(within: .unlimited, from: all[2])
        #expect(next(of: &lanes, at: .zero) === all[0])
        lanes.add(Load(errands: -1), to: all[1])
        #expect(next(of: &lanes, at: .zero) === all[1])
        #expect(next(of: &lanes, at: s(5)) === all[0])
        #expect(lanes.total.records == 2)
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

    @Test func theLanesOfForgottenKeysAreFreed() {
        var lanes = makeLanes()
        weak var firstLane: Lane?
        for number in 0..<100 {
            let lane = add("a", to: &lanes)[0]
            if number == 0 { firstLane = lane }
            _ = lanes.remove(within: .unlimited, from: lane)
            lanes.forgetKeys(at: .zero, toFit: 0)
        }
        #expect(firstLane == nil && lanes.keys.count == 0)
    }

    @Test func recordsThatPassHaveAnOrderOfTheirOwnThatHeedsHolds() {
        var lanes = makeLanes()
        let all = add("ab", to: &lanes)
        for (index, lane) in all.enumerated() { lanes.appendPassing(record("!", at: 3 + index), to: lane) }
        lanes.changeSchedule(of: all[0]) { $0.note(.init(nextTurn: s(5), heldUntil: nil)) }
        lanes.advance(to: .zero)
        #expect(lanes.nextPassing === all[1])
        #expect(lanes.totalPassing.records == 2)
    }

    @Test func aKeyIsForgottenOnlyWhenItIsIdleAndItsPaceHasPassed() {
        var lanes = makeLanes()
        let all = add("ab", to: &lanes)
        _ = lanes.remove(within: .unlimited, from: all[0])
        lanes.checkIn(all[0]) { $0.spend(Charge(Claim(.least, since: .zero), cost: .least, ended: .zero)) }
        var counts: [Int] = []
        for now in [s(9), s(10)] {
            lanes.forgetKeys(at: now, toFit: 0)
            counts.append(lanes.all.count)
        }
        #expect(counts == [2, 1])
        #expect(lanes.all[0] === all[1])
    }
}
