import Testing
import Units

@testable import Pacing

/// When a run asks for a slot, keeps it and gives it back.
@Suite struct SharedSlotTests {
    let scheduler = VirtualScheduler()
    let slots: MemorySlots
    let turns: MemoryStore

    init() { (slots, turns) = (MemorySlots(on: scheduler), MemoryStore(on: scheduler)) }

    func run(_ options: String, _ text: String, at time: Time = .zero) throws -> Rig {
        let rig = try Rig("-p --share x --store s \(options)", on: scheduler, store: turns, slotStore: slots)
        rig.put(text, at: time)
        rig.close(at: time)
        return rig
    }

    @Test func threeRunsKeepFourSlotsBusyAndNeverMore() throws {
        let rigs = try (1...3).map { _ in try run("--shared-jobs 4 -x 1", lines(1...40)) }
        scheduler.run()
        let starts = rigs.flatMap(\.releases).map(\.time).sorted()
        #expect(zip(starts, starts.dropFirst(4)).allSatisfy { $1 - $0 >= s(1) })
        #expect(starts.count == 120 && starts[119] < s(31) && slots.holders.isEmpty)
        #expect(Set(rigs.flatMap(\.launcher.slots)) == [1, 2, 3, 4])
    }

    @Test func aLongJobCannotKeepOutASingleCall() throws {
        let rigs = try [run("--shared-jobs 2 -x 10", lines(1...20)), run("--shared-jobs 2 -x 1", "a\n", at: s(15))]
        scheduler.run()
        #expect(rigs[1].releases[0].time < s(21))
    }

    @Test(arguments: ["1h", "0 --retry 1 --retry-delay 1h -n 1", "0 --backoff --retry-delay 1h -n 1"])
    func noSlotIsKeptWhileARunsOwnRulesKeepItsRecordBack(options: String) throws {
        let rig = try run("\(options) --shared-jobs 1 -x 1 a", "a\nb\n")
        if options.contains("--backoff") { rig.launcher.respond = { _, _ in "HTTP/2 429" } }
        scheduler.run(until: s(1800))
        #expect(rig.released == "a" && slots.holders.isEmpty && slots.requestCount == 2)
    }

    @Test func aSlotIsKeptWhileTheNameHasNoTurnAndGivenBackInAPause() throws {
        let rigs = try [run("1h --shared-jobs 1 -x 1", "a\n"), run("1h --shared-jobs 1 -x 1", "b\n", at: s(5))]
        scheduler.run(until: s(100))
        #expect(slots.holders == [1: 2])
        rigs[1].steer(.pause)
        scheduler.run(until: s(101))
        #expect(slots.holders.isEmpty)
    }

    @Test func waitAtMostDoesNotCoverAWaitForASlot() throws {
        let rigs = try [
            run("--shared-jobs 1 -x 60", "a\n"), run("--shared-jobs 1 --wait-at-most 1s -x 1", "b\n", at: s(1)),
        ]
        scheduler.run()
        #expect(rigs[1].reason == .finished && (60_000...60_250).contains(rigs[1].milliseconds[0]))
    }

    @Test func inAnOutageCommandsGoOnAndNoneStarts() throws {
        slots.outage = s(1)..<s(20)
        let rig = try run("--shared-jobs 2 -x 0", "a\n")
        rig.launcher.duration = { $0 == "a\n" ? s(40) : s(1) }
        let other = try run("--shared-jobs 2 -x 1", "b\n", at: s(2))
        scheduler.run()
        #expect(rig.reason == .finished && other.reason == .finished && other.milliseconds == [20000])
        #expect(
            rig.messages.writes.map(\.time) == [s(14)]
                && rig.messages.text.contains("the lease on slot 1 of 'x' has run out"))
    }

    @Test func aLongOutageEndsTheRunAndLeavesItsRecordsUnsent() throws {
        slots.outage = s(0)..<s(99)
        let rig = try run("--shared-jobs 2 -x 1", "a\n")
        scheduler.run()
        #expect(rig.ending?.failure?.message == "down; giving up" && rig.ledger.counts.unsent == 1)
    }

    @Test(arguments: [("", 4), ("-j 2", 2), ("--workers 2", 4), ("--workers 8", 8), ("--lockstep", 1)])
    func theNumberOfSlotsIsTheDefaultOfJobs(options: String, jobs: Int) throws {
        #expect(try settings("--share x --store s --shared-jobs 4 \(options) -x true").plan.commands?.count == jobs)
    }
}
