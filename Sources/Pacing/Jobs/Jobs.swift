import Messages
import Records
import Timing
import Units

/// The releases that are under way. It decides what the outcome of an attempt leads to: a retry, or the settlement of
/// the job's records.
///
/// A method that changes a job takes `noteLoad`, and calls it with the job's lane and its load before and after.
struct Jobs {
    typealias LoadChange = (_ lane: Lane, _ old: Load, _ new: Load) -> Void

    /// When this many other records have been refused too, the server refuses everyone, and a job stops yielding.
    private static let mostYields = 3

    let rules: CommandRules
    private let places: Int
    private let cutsTime: Bool
    private var running: [Job] = []
    private(set) var resting = RestingJobs()
    private var failures: FailureStreak
    private var lastNumber = 0
    /// How many attempts have been throttled.
    private(set) var throttledCount = 0

    /// - Parameter places: How many releases the output can have under way at once.
    init(_ rules: CommandRules, places: Int, cutsTime: Bool) {
        self.rules = rules
        self.places = min(rules.count, places)
        self.cutsTime = cutsTime
        failures = FailureStreak(limit: rules.haltsAfter)
    }

    var isEmpty: Bool { running.isEmpty && resting.isEmpty }
    var runningCount: Int { running.count }
    var hasFreePlace: Bool { running.count + resting.countInPlace < places }

    /// How many records have failed in a row, if that is enough to halt the run.
    var failuresToHaltAt: Int? { failures.lengthToHaltAt }

    func runningJob(_ number: Int) -> Job? { running.last { $0.number == number } }

    mutating func advance(to now: Time, isStepping: Bool, hasOtherRecord: (Lane) -> Bool) {
        resting.advance(to: now, isStepping: isStepping, hasOtherRecord: hasOtherRecord)
    }

    mutating func reorder() { resting.reorder() }

    // MARK: Starting

    /// Starts the job for a draft that has records, and fails the records that were refused from among them.
    mutating func start(
        _ draft: Draft, refusing refusals: [RecordCheck.Refusal], notes: Notes, agenda: inout Agenda,
        noteLoad: LoadChange
    ) {
        lastNumber += 1
        let job = Job(number: lastNumber, of: draft, notes: notes)
        attempt(job, as: draft, agenda: &agenda, noteLoad: noteLoad)
        // Failures are counted in the order of the input, in which the refused records lie among the job's own.
        var accepted = draft.parcels[...]
        for refusal in refusals {
            let before = accepted.prefix { $0.position < refusal.record.position }
            if !before.isEmpty { failures.noteRecord(of: job.number) }
            accepted = accepted.dropFirst(before.count)
            refuse(refusal, at: draft.start, agenda: &agenda)
        }
        if !accepted.isEmpty { failures.noteRecord(of: job.number) }
    }

    mutating func retry(_ number: Int, as draft: Draft, agenda: inout Agenda, noteLoad: LoadChange) {
        guard let job = resting[number] else { return }
        var draft = draft
        draft.shares[0].cost = job.parcels.cost
        attempt(job, as: draft, agenda: &agenda, noteLoad: noteLoad)
    }

    /// Fails a record that can never be delivered.
    mutating func refuse(_ refusal: RecordCheck.Refusal, at now: Time, agenda: inout Agenda) {
        lastNumber += 1
        let release = (number: lastNumber, began: now, attempts: 0)
        agenda.add(.settle(Settlement(parcels: [refusal.record], fate: .failed(refusal.failure), release: release)))
        if !refusal.record.isSecondTry { failures.noteRefusal() }
    }

    private mutating func attempt(_ job: Job, as draft: Draft, agenda: inout Agenda, noteLoad: LoadChange) {
        move(job, to: .running, noteLoad: noteLoad)
        job.holdsSeen = job.lane.schedule.restraint?.hold.tally.holds ?? 0
        job.attempts += 1
        job.attemptBegan = draft.start
        job.turn = draft
        let parcels = cutsTime ? job.parcels.map(\.shown) : job.parcels
        agenda.add(
            .release(
                Release(
                    number: job.number, parcels: parcels, start: draft.start, attempt: job.attempts, notes: job.notes)))
    }

    // MARK: Outcomes

    /// - Parameters:
    ///   - isWaitNamed: Whether a throttled attempt has led to a hold that the server named, rather than to a guess.
    ///   - isInGrace: Whether a signal has come, so that a command that a signal has killed has not failed.
    mutating func take(
        _ outcome: Outcome, of job: Job, isWaitNamed: Bool, isInGrace: Bool, at now: Time, agenda: inout Agenda,
        noteLoad: LoadChange
    ) {
        switch outcome {
        case .delivered, .attempted(.succeeded, _):
            failures.noteSuccess(of: job.number)
            move(job, to: .over, noteLoad: noteLoad)
            agenda.add(.settle(job.settlement(of: job.parcels, as: .released)))
        case .cutShort(let delivered):
            cutShort(job, delivered: delivered, agenda: &agenda, noteLoad: noteLoad)
        case .impossible:
            cutShort(job, delivered: 0, agenda: &agenda, noteLoad: noteLoad)
        case .attempted(.failed(_, _, wasKilled: true), _) where isInGrace:
            cutShort(job, delivered: 0, agenda: &agenda, noteLoad: noteLoad)
        case .attempted(.failed(let reason, let mayRetry, _), _):
            noteFailure(of: job, because: reason, mayRetry: mayRetry, at: now, agenda: &agenda, noteLoad: noteLoad)
        case .attempted(.throttled(let reason), _):
            noteThrottling(
                of: job, because: reason, isWaitNamed: isWaitNamed, at: now, agenda: &agenda, noteLoad: noteLoad)
        case .comeBack(let delay, let reason):
            job.attempts -= 1
            move(job, to: .resting(Job.Rest(kind: .inPlace, until: now + delay, reason: reason)), noteLoad: noteLoad)
        }
    }

    /// Settles a job whose first `delivered` records went out. Any others are unsent.
    private mutating func cutShort(_ job: Job, delivered: Int, agenda: inout Agenda, noteLoad: LoadChange) {
        move(job, to: .over, noteLoad: noteLoad)
        var queue = ParcelQueue()
        for parcel in job.parcels { queue.append(parcel) }
        for (count, fate) in [(delivered, Fate.released), (.max, .unsent)] {
            let parcels = queue.remove(within: Cost(records: count))
            if !parcels.isEmpty { agenda.add(.settle(job.settlement(of: parcels, as: fate))) }
        }
    }

    private mutating func noteFailure(
        of job: Job, because reason: String, mayRetry: Bool, at now: Time, agenda: inout Agenda,
        noteLoad: LoadChange
    ) {
        job.failures += 1
        job.throttles = 0
        guard mayRetry, job.failures <= rules.retries else {
            return fail(job, because: reason, agenda: &agenda, noteLoad: noteLoad)
        }
        let until = now + Backoff(firstDelay: rules.retryDelay).delay(afterFailure: job.failures)
        let rest = Job.Rest(kind: rules.countPerKey == nil ? .inPlace : .aside, until: until, reason: reason)
        move(job, to: .resting(rest), noteLoad: noteLoad)
    }

    private mutating func noteThrottling(
        of job: Job, because reason: String, isWaitNamed: Bool, at now: Time, agenda: inout Agenda,
        noteLoad: LoadChange
    ) {
        job.throttles += 1
        throttledCount += 1
        guard job.throttles < rules.mostThrottles || job.lane.schedule.restraint?.hold.lastingRefusal != nil else {
            return fail(job, because: "\(reason), \(job.throttles) times in a row", agenda: &agenda, noteLoad: noteLoad)
        }
        var rest = Job.Rest(kind: .throttled, until: now, reason: reason)
        if job.isRefusedAlone {
            rest.kind = .throttledAlone
            rest.until += Backoff(firstDelay: rules.retryDelay).delay(afterFailure: job.throttles)
        } else if job.throttles > 1, !isWaitNamed, !rules.keepsStrictOrder, job.othersRefused < Self.mostYields {
            rest.kind = .yielding
        }
        move(job, to: .resting(rest), noteLoad: noteLoad)
    }

    /// Tells the jobs that yield in a lane how an attempt has gone that they let go first.
    mutating func informYieldingJobs(of attempt: AttemptReport, of other: Job, at now: Time, noteLoad: LoadChange) {
        for job in resting.yielding(in: other.lane) {
            guard var rest = job.rest else { continue }
            rest.until = now
            if attempt.beganAfterLatestHold, attempt.answer == .success {
                job.isRefusedAlone = true
                rest.kind = .throttledAlone
            } else if attempt.beganAfterLatestHold, case .refusal = attempt.answer, other.throttles == 0 {
                job.othersRefused += 1
                if job.othersRefused == Self.mostYields { rest.kind = .throttled }
            }
            move(job, to: .resting(rest), noteLoad: noteLoad)
        }
    }

    /// Settles the resting jobs. Each has failed, unless it was throttled or the run has been cut off.
    mutating func giveUpRetries(isCutOff: Bool, agenda: inout Agenda, noteLoad: LoadChange) {
        for job in resting.all {
            guard let rest = job.rest else { continue }
            let failure = Failure(rest.reason, status: .commandFailed)
            move(job, to: .over, noteLoad: noteLoad)
            agenda.add(
                .settle(
                    job.settlement(of: job.parcels, as: isCutOff || rest.kind.isThrottled ? .unsent : .failed(failure)))
            )
        }
    }

    private mutating func fail(_ job: Job, because reason: String, agenda: inout Agenda, noteLoad: LoadChange) {
        // Records that failed in an earlier run as well must not keep the job from ever getting past them.
        failures.noteFailure(of: job.number, records: job.parcels.filter { !$0.isSecondTry }.recordCount)
        move(job, to: .over, noteLoad: noteLoad)
        agenda.add(.settle(job.settlement(of: job.parcels, as: .failed(Failure(reason, status: .commandFailed)))))
    }

    private mutating func move(_ job: Job, to state: Job.State, noteLoad: LoadChange) {
        let before = job.load
        resting.remove(job)
        if case .running = job.state, let index = running.lastIndex(where: { $0 === job }) { running.remove(at: index) }
        job.state = state
        switch state {
        case .running:
            running.append(job)
        case .resting(let rest):
            for index in job.parcels.indices { job.parcels[index].compact() }
            resting.insert(job, for: rest)
        case .over:
            break
        }
        noteLoad(job.lane, before, job.load)
    }
}
