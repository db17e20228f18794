import Flow
import Messages
import Records
import Timing

/// Decides which records go next, and when. Events go in with the time, and steps come out. It has no timer, calls
/// nobody back, and makes no system call.
///
/// This file has its states and its loop. A record's way is that of its extensions: `Admitting`, `Releasing`,
/// `Starting` and `Settling`. The others each add one concern.
package struct Pacer: ~Copyable {
    enum Phase: Equatable {
        case reading
        /// No more records will come; those that have are released as usual.
        case draining(Ending)
        /// Nothing new starts; the jobs under way are seen through, perhaps with their retries.
        case closing(Ending, retries: Bool)
        /// A signal has come, and running commands have until then to finish.
        case grace(Ending, until: Duration)
        case aborting(Ending)
        /// All that is left is to wait out the pace.
        case lingering(Ending)
        case over
    }

    let plan: Plan
    let output: OutputLimits
    let longestHeadStart: Duration

    var intake: Intake
    var timeline = Timeline()
    var buffer: Buffer
    var fastTrack = FastTrack()
    /// The rules over all lanes.
    var overall: Schedule
    var store: StoreTurn?
    var steering: Steering
    var jobs: [Job] = []
    /// How many of them rest without holding a place among the jobs.
    var jobsAside = 0
    var lastJobNumber = 0
    var failures: FailureStreak
    /// The position of the last record that was found to be deliverable while it waited.
    var lastExamined = 0
    /// The release whose turn has not been counted yet. No other starts meanwhile.
    var uncharged: Draft?
    var steps: Steps
    var untold = UntoldDrops()
    /// What the rules have been charged since that was last taken, if anybody keeps it.
    var changes: SavedRules?

    var phase = Phase.reading
    private var isAskingForInput = false
    private(set) var isInputFinite = false
    /// Whether the first of the intake has been found to have no room.
    var isInputHeld = false
    var condition = OutputCondition.ready
    /// Whether something other than the rules keeps records from going, and when that last ended. The time before
    /// earns no credit.
    var isHindered = false
    var unhinderedSince = Duration.zero
    /// The soonest that something will have to be done.
    private var wakeTime: Duration?

    /// The end of the hold that the next record waits for, if that is far off.
    var longHold: Duration?
    var latestHold = Duration.distantPast
    /// The topics of the hints that have been given.
    var hinted: Set<String> = []
    /// How many attempts have been throttled.
    var throttled = 0

    package internal(set) var turnsLeft: Int
    /// When the next record may go, if one is only waiting for its time.
    package internal(set) var nextRelease: Duration?
    /// The number of input bytes up to the end of the last record that has had its turn.
    package internal(set) var takenOffset = 0
    /// The most records that have had to wait at one time.
    package private(set) var peak = 0

    init(_ plan: Plan, output: OutputLimits, longestHeadStart: Duration) {
        self.plan = plan
        self.output = output
        self.longestHeadStart = longestHeadStart
        steps = Steps(tellsDrops: plan.tellsDrops)
        steering = Steering(pace: plan.rules.pace)
        intake = Intake(plan)
        buffer = Buffer(plan)
        overall = Schedule(plan.dividedRules.overall, seed: plan.seed)
        failures = FailureStreak(limit: plan.jobs?.haltsAfter)
        turnsLeft = plan.count ?? .max
        // A record that may not wait could not use a turn that lies ahead, and one key's would hold up the others.
        let mayWait = plan.capacity.records > 0 || plan.capacity.overflow == .block
        store =
            plan.isShared
            ? StoreTurn(lead: mayWait && !plan.hasKeys ? StoreTurn.longestLead : .zero, queues: mayWait) : nil
        if turnsLeft == 0 { phase = .closing(.countReached, retries: true) }
    }

    mutating func handle(_ event: Event, at now: Duration) {
        switch event {
        case .arrived(let runs):
            isAskingForInput = false
            receive(runs, at: now)
        case .inputEnded(let completion):
            guard phase == .reading else { return }
            phase =
                if case .failed(let failure) = completion { .draining(.failed(failure)) } else { .draining(.finished) }
            settleTimes(isAtEnd: true)
        case .fileBegins(let position): intake.noteFile(at: position)
        case .inputIsFinite: isInputFinite = true
        case .begun: charge(at: now)
        case .outcome(let number, let outcome): take(outcome, ofJob: number, at: now)
        case .storeAnswered(let answer): take(answer)
        case .ended(let ending): end(ending, at: now)
        }
    }

    mutating func next(at now: Duration, output condition: OutputCondition) -> Step {
        if let step = steps.takeFirst() { return step }
        self.condition = condition
        if case .broken(let ending) = condition, !isAborting { end(ending) }
        repeat { (wakeTime, nextRelease, longHold) = (nil, nil, nil) } while steps.isEmpty && advance(at: now)
        return steps.takeFirst() ?? .wait(until: wakeTime)
    }

    /// Asks to be woken at `time`, unless something else is sooner.
    mutating func wake(at time: Duration?) {
        if let time { wakeTime = min(time, wakeTime ?? time) }
    }

    /// Does the most urgent thing, and says whether there was one.
    private mutating func advance(at now: Duration) -> Bool {
        if exchange(&isHindered, with: steering.isPaused || !hasFreeJob), !isHindered { unhinderedSince = now }
        switch phase {
        case .reading, .draining:
            return flow(at: now)
        case .closing(let ending, _):
            guard jobs.isEmpty, condition == .ready else { return release(at: now) || giveUpOnHold() }
            if !markIdleLane(at: now, isEnding: true), leaveRestUnsent() { phase = .lingering(ending) }
        case .grace(let ending, let deadline):
            guard now >= deadline || jobs.isEmpty && condition != .stalled else {
                wake(at: deadline)
                return false
            }
            abort(for: ending)
        case .aborting(let ending):
            guard jobs.isEmpty else { return false }
            if ending.isSignal, markIdleLane(at: now, isEnding: true) { return true }
            if leaveRestUnsent() { finish(ending) }
        case .lingering(let ending):
            guard plan.lingers, ending.allowsLingering, case let time = settled, time > now else {
                finish(ending)
                return true
            }
            wake(at: time)
            return false
        case .over:
            return false
        }
        return true
    }

    private mutating func flow(at now: Duration) -> Bool {
        if dropAged(at: now) { return true }
        if case .draining(let ending) = phase, intake.isEmpty {
            intake.hintAtMissingKey(steps: &steps)
            buffer.lanes.close()
            if buffer.isEmpty, fastTrack.isEmpty {
                phase = .closing(ending, retries: true)
                return true
            }
        }
        // A debounce has to see all that has come, and a replay to notice a stall, before anything goes.
        if plan.debounce != nil, admit(at: now) { return true }
        if plan.replay != nil, !isInputHeld { _ = hasFront(at: now) }
        if release(at: now) || admit(at: now) || shedEarlyRecords() { return true }
        if markIdleLane(at: now, isEnding: false) || giveUpOnHold() { return true }
        if plan.isWatched { hintAtLag(at: now) }
        notePeak()
        guard phase == .reading, !isAskingForInput, wantsInput else { return false }
        read(.unlimited)
        return true
    }

    mutating func read(_ demand: Demand) {
        isAskingForInput = true
        steps.add(.read(demand))
    }

    private mutating func notePeak() {
        let most = plan.hasKeys ? .max : plan.capacity.records
        let early = plan.replay != nil && !plan.arrivesWhenDue ? intake.total.records : 0
        if plan.capacity.records > 0 { peak = max(peak, min(buffer.count + early, most)) }
    }

}
