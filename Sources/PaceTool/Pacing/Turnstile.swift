import Flow
import Records
import Timing

/// Holds a stepper back until the schedule lets the next record go, and tells it how much it may take.
final class Turnstile {
    /// Turns that come from a store, and what taking them needs to know of the buffer.
    struct Sharing {
        let turns: SharedTurns
        /// Whether the record on offer, or another, is still there to use a turn.
        let hasRecord: () -> Bool
        let setBusy: (Bool) -> Void
    }

    private struct Waiter {
        var offer: Offer
        var most: Demand
        var admit: (Demand) -> Void
        /// Whether the records have had a turn before, and so are in the buffer no longer.
        var isRepeat = false
    }

    /// The most that one turn carries, if it carries more than one record.
    let batch: Demand?
    private var schedule: Schedule
    private var sharing: Sharing?
    private let backlog: (any TimedBacklog)?
    private let scheduler: any Scheduler
    private let fail: (Failure) -> Void
    private var waiter: Waiter?
    private var granted = (claim: Claim(size: 0, since: .zero), isUnpaced: false, start: Duration.zero)
    /// The end of the last stall or pause. Time before it earns no credit.
    private var unhinderedSince = Duration.zero
    private lazy var alarm: any Alarm = scheduler.makeAlarm(precision) { [weak self] in self?.reconsider() }

    private(set) var turnsLeft: Int
    private(set) var nextTurn: Duration?
    /// The number of input bytes up to the end of the last record that has had its turn.
    private(set) var takenOffset = 0

    /// Call `reconsider` after changing any of these.
    var isPaused = false {
        didSet { if oldValue, !isPaused { (unhinderedSince, steps) = (scheduler.now, 0) } }
    }
    /// How many records may go despite the pause and the pace.
    var steps = 0
    /// The position up to which records go despite the pause and the pace.
    var flushedPosition = 0

    init(
        _ schedule: Schedule, count: Int?, batch: Demand?, backlog: (any TimedBacklog)?, on scheduler: any Scheduler,
        fail: @escaping (Failure) -> Void
    ) {
        self.schedule = schedule
        self.batch = batch
        self.scheduler = scheduler
        self.fail = fail
        self.backlog = backlog
        turnsLeft = count ?? .max
        backlog?.isHurried = { [unowned self] in isHurried($0) }
    }

    var isCountReached: Bool { turnsLeft == 0 }
    /// When the records just admitted may leave. It can be a few microseconds off, which the stepper must spin away.
    var start: Duration { max(granted.start, scheduler.now) }
    /// When another run could start without breaking the pace.
    var settled: Duration { max(schedule.settled, backlog?.settled ?? .distantPast) }

    /// Makes every release take a shared turn as well.
    func share(_ sharing: Sharing) {
        self.sharing = sharing
        sharing.turns.onAnswer = { [unowned self] in
            reconsider()
            sharing.setBusy(sharing.turns.isAboutToKnow)
        }
    }

    /// Calls `admit` as soon as the offered record may go, which may be now. It replaces an earlier wait.
    func wait(for offer: Offer, takingAtMost most: Demand, admit: @escaping (Demand) -> Void) {
        if let limit = schedule.rules.limit(exceededBy: offer.size) {
            let size = offer.size.counting("byte")
            return fail(Failure("record \(offer.position) has \(size), more than --limit \(limit.spelled) ever allows"))
        }
        waiter = Waiter(offer: offer, most: most, admit: admit)
        reconsider()
    }

    /// When records that have had a turn are ready for another, as far as their own key goes.
    func readyToRepeat(_ runs: [Run], since: Duration) -> Duration {
        backlog?.earliestRepeat(of: runs, claim: Claim(size: runs.size, since: since)) ?? since
    }

    /// Calls `admit` as soon as such records may go.
    func waitToRepeat(_ runs: [Run], since: Duration, admit: @escaping () -> Void) {
        let offer = Offer(position: runs[0].position, size: runs.size, since: since)
        waiter = Waiter(offer: offer, most: .one, admit: { _ in admit() }, isRepeat: true)
        reconsider()
    }

    /// Has the stepper ask again if its record is among these, and the next might go sooner for being smaller.
    func noteDrop(of runs: [Run]) {
        guard schedule.rules.waitsBySize, let waiter, !waiter.isRepeat,
            runs.contains(where: { ($0.position..<$0.position + $0.count).contains(waiter.offer.position) })
        else { return }
        stopWaiting()
        waiter.admit(.offer)
    }

    /// Until now something other than the rules has kept records from going.
    func noteHindrance() {
        unhinderedSince = scheduler.now
    }

    func stopWaiting() {
        waiter = nil
        wake(at: nil)
    }

    /// Charges the rules for records that have just been released.
    func spend(_ runs: [Run], afterStall: Bool = false, isRepeat: Bool = false) {
        let now = scheduler.now
        if afterStall { (unhinderedSince, granted.claim.since) = (now, now) }
        let release = Release(granted.claim, turns: batch == nil ? runs.recordCount : 1, bytes: runs.size, ended: now)
        let allowedSince =
            backlog == nil ? now : schedule.earliest(for: Claim(size: release.claim.size, since: .distantPast))
        let turn = Turn(release: release, allowedSince: allowedSince, isUnpaced: granted.isUnpaced, isRepeat: isRepeat)
        schedule.spend(turn)
        sharing?.turns.spend()
        backlog?.note(turn, of: runs)
        steps = max(steps - 1, 0)
        if !isRepeat { turnsLeft -= release.turns }
        for run in runs { takenOffset = max(takenOffset, run.offset + run.size) }
    }

    func change(to pace: Pace) {
        schedule.change(to: pace)
    }

    /// How long so much will take under the rules.
    func estimate(turns: Int, bytes: Int) -> Duration {
        schedule.estimate(turns: turns, bytes: bytes, from: scheduler.now)
    }

    /// Admits the waiter if its time has come, and otherwise sets the alarm for then.
    func reconsider() {
        guard let waiter else { return }
        let isUnpaced = waiter.isRepeat ? steps > 0 : isHurried(waiter.offer.position)
        guard isUnpaced || !isPaused else { return wake(at: nil) }
        let now = scheduler.now
        let claim = Claim(size: waiter.offer.size, since: max(waiter.offer.since, unhinderedSince))
        let earliest = isUnpaced ? schedule.earliestUnderLimits(for: claim) : schedule.earliest(for: claim)
        if let sharing {
            guard hasTurn(from: sharing, for: waiter, readyAt: earliest) else { return }
        } else if earliest - headStart > now {
            return wake(at: earliest - headStart)
        }
        let demand = demand(for: claim, at: max(now, earliest), isUnpaced: isUnpaced).capped(by: waiter.most)
        stopWaiting()
        granted = (claim, isUnpaced, earliest)
        waiter.admit(Demand(records: demand.records, bytes: max(demand.bytes, claim.size)))
    }

    /// Says whether the shared turn is now, and otherwise arranges to be called again.
    private func hasTurn(from sharing: Sharing, for waiter: Waiter, readyAt earliest: Duration) -> Bool {
        guard waiter.isRepeat || sharing.hasRecord() else {
            // The record has been dropped, and one with nothing to release takes no turn.
            stopWaiting()
            waiter.admit(.offer)
            return false
        }
        switch sharing.turns.status(readyAt: earliest) {
        case .go: return true
        case .wait(let time): wake(at: time)
        case .asking: sharing.setBusy(sharing.turns.isAboutToKnow)
        case .failed(let failure): fail(failure)
        }
        return false
    }

    private func isHurried(_ position: Int) -> Bool {
        steps > 0 || position <= flushedPosition
    }

    private func demand(for claim: Claim, at now: Duration, isUnpaced: Bool) -> Demand {
        guard isUnpaced || batch != nil || sharing != nil else {
            let allowance = schedule.allowance(for: claim, at: now)
            return Demand(records: min(allowance.turns, turnsLeft), bytes: allowance.bytes)
        }
        // One turn. A byte rate does not cut it short, but waits the longer after it.
        let turn = steps > 0 ? .one : batch ?? .one
        return turn.capped(by: Demand(bytes: schedule.allowanceUnderLimits(for: claim, at: now).bytes))
    }

    private func wake(at time: Duration?) {
        nextTurn = time
        alarm.set(for: time)
    }

    /// Under an interval lateness is never made up, so a stepper is admitted early enough to get its records ready.
    private var headStart: Duration {
        if case .interval(let length) = schedule.rules.pace { min(length / 200, scheduler.longestSpin) } else { .zero }
    }

    /// A rate makes up for a late timer, unless its window is so short that the lateness matters.
    private var precision: Precision {
        guard case .rate(let quota) = schedule.rules.pace, quota.period >= .milliseconds(100) else { return .exact }
        return .relaxed
    }
}
