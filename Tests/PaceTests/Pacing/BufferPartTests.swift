import Testing
import Units

@testable import Pacing
@testable import Records
@testable import Timing

@Suite struct BufferPartTests {
    func makeBuffer(records: Int = 1, _ overflow: Overflow = .block, keeping: Buffer.Keeping = .all) -> Buffer {
        Buffer(
            Capacity(records: records, overflow: overflow), keeping: keeping,
            marks: DropMarks(style: .lines, hasKeys: true),
            lanes: makeLanes())
    }

    func text(of mark: Release?) -> String? { mark?.parcels[0].string }

    @Test(arguments: [(Overflow.block, "hold"), (.fail, "overflow"), (.dropNewest, "drop"), (.dropOldest, "displace")])
    func thePolicyAppliesOnlyToAFullLane(overflow: Overflow, verdict: String) {
        var buffer = makeBuffer(overflow)
        let lanes = add("ab", to: &buffer.lanes)
        _ = buffer.remove(within: .unlimited, from: lanes[1])
        let admissions = lanes.map { "\(buffer.admission(of: .least, to: $0, at: .zero))".prefix { $0 != "(" } }
        #expect(admissions == [verdict[...], "join"])
    }

    @Test func evictionSparesWhatTheGateHasAllowedAndCountsTheDrops() {
        var buffer = makeBuffer(.dropOldest)
        let lane = add("a", to: &buffer.lanes)[0]
        buffer.lanes.allow(1, in: lane)
        for position in 2...4 { buffer.append(record("x", at: position), to: lane) }
        let evicted = buffer.evict(for: lane, at: .zero).map(\.position)
        let mark = buffer.takeMark(before: lane, at: .zero)
        #expect(evicted == [2, 3] && text(of: mark) == "[2 dropped: a]\n")
    }

    @Test func aTextIsDistinctOnlyWhileItsRecordWaits() {
        var buffer = makeBuffer(keeping: .distinct)
        let lane = Array("a".utf8).withUnsafeBytes { buffer.lanes.add(key: $0) }
        buffer.append(record("x", at: 1), to: lane)
        let before = buffer.texts.count
        _ = buffer.removeOldest()
        #expect((before, buffer.texts.count) == (1, 0))
    }

    @Test func aMarkWaitsForTheOpeningAndTellsEachDropOnce() {
        var buffer = makeBuffer()
        let lane = Array("a".utf8).withUnsafeBytes { buffer.lanes.add(key: $0) }
        for _ in 0..<2 { buffer.noteDrops(1, in: lane, at: .zero) }
        let early = (text(of: buffer.takeIdleMark(opening: s(3), at: .zero)), buffer.nextMarkTime)
        let marks = [buffer.takeIdleMark(opening: s(3), at: s(3)), buffer.takeFinalMark(at: s(4))]
        #expect(early == (nil, s(3)) && marks.map(text) == ["[2 dropped: a]\n", nil])
    }

    @Test func theDropsOfAForgottenKeyAreStillTold() {
        var buffer = makeBuffer()
        let lane = Array("k".utf8).withUnsafeBytes { buffer.lanes.add(key: $0) }
        buffer.noteDrops(3, in: lane, at: .zero)
        buffer.noteDrops(4, in: nil, at: .zero)
        buffer.forgetKeys(at: .zero, toFit: 0)
        let marks = (0..<3).map { _ in text(of: buffer.takeFinalMark(at: .zero)) }
        let (lanes, mostDropped) = (buffer.lanes.count, buffer.mostDroppedKeys?.map(\.count))
        #expect(marks == ["[3 dropped: k]\n", "[4 dropped]\n", nil] && lanes == 0 && mostDropped == [3])
    }
}
