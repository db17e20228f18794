import Messages
import Records
import Timing
import Units

/// The errands that are running or resting. It decides what the outcome of an attempt leads to: a retry, or the
/// settlement of the errand's records.
struct Errands: ~Copyable {
    /// What a change of errands means for the rest of the pacer.
    struct Effect {
        let lane: LaneID
        /// By how much the load of the lane has changed.
        var load: Load
        var settlements: [Settlement] = []
    }

    /// When this many other records have been refused too, the server refuses everyone, and an errand stops yielding.
    private static let mostYields = 3
    /// How often an errand that yields looks whether the records that it yields to have gone without an attempt.
    private static let yieldInterval = Time.seconds(1)

    private(set) var rules: CommandRules
    /// How many commands the output can run at once.
    private let mostSlots: Int
    private var all = Slab<Errand>()
    private var running: [ErrandID] = []
    private var resting = RetryOrder()
    /// The manner of going for which the resting errands have been filed.
    private var manner = Manner.paced
    private var failures: FailureStreak
    var reminder = RetryReminder()
    private var attemptCount = 0
    /// How many attempts have been throttled.
    private(set) var throttledCount = 0

    init(_ rules: CommandRules, slots: Int) {
        self.rules = rules
        mostSlots = slots
        failures = FailureStreak(limit: rules.haltsAfter)
    }

    var isEmpty: Bool { all.count == 0 }
    var runningCount: Int { running.count }
    var hasFreeSlot: Bool { running.count + resting.countInSlots < min(rules.count, mostSlots) }
    /// How many records have failed in a row, if that is enough to halt the run.
    var failuresToHaltAt: Int? { failures.lengthToHaltAt }

    subscript(errand: ErrandID) -> Errand { _read { yield all[errand] } }

    func runningErrand(_ number: Int) -> ErrandID? { running.last { all[$0].number == number } }

    /// Changes -j. The commands that are running beyond a lower number finish.
    mutating func setCount(_ count: Int) throws(Failure) {
        guard count <= mostSlots else {
            throw Failure("jobs: the limit on open files allows this run only \(mostSlots.counting("command")) at once")
        }
        rules.count = count
    }

    // MARK: Starting

    /// - Parameter hold: The hold of the errand's lane.
    mutating func start(_ errand: Errand, under hold: Hold?) -> (Release, Effect) {
        let errand = all.insert(errand)
        running.append(errand)
        let release = beginAttempt(of: errand, at: all[errand].began, under: hold)
        return (release, Effect(lane: all[errand].lane, load: all[errand].load))
    }

    mutating func retry(_ errand: ErrandID, at start: Time, under hold: Hold?) -> (Release, Effect) {
        (beginAttempt(of: errand, at: start, under: hold), move(errand, to: nil))
    }

    private mutating func beginAttempt(of errand: ErrandID, at start: Time, under hold: Hold?) -> Release {
        attemptCount += 1
        return all[errand].beginAttempt(attemptCount, at: start, under: hold)
    }

    /// Counts a turn's records toward --halt-after, in the order of the input.
    /// - Parameters:
    ///   - accepted: The records of the errand with this number.
    ///   - rejected: The records among them that could not be given to any command.
    mutating func count(_ accepted: [Parcel], of number: Int, rejected: [RecordCheck.Rejection]) {
        var accepted = accepted[...]
        for rejection in rejected where !rejection.record.isSecondTry {
            let before = accepted.prefix { $0.position < rejection.record.position }
            if !before.isEmpty { failures.noteRecord(of: number) }
            accepted = accepted.dropFirst(before.count)
            failures.noteRejection()
        }
        if !accepted.isEmpty { failures.noteRecord(of: number) }
    }

    // MARK: Who is next

    /// Of the retries that may go the oldest, or else the one that may go soonest.
    /// - Parameter loosened: The lanes whose rules may allow a turn sooner than at the last call.
    mutating func nextRetry(among lanes: borrowing Lanes, loosened: [LaneID], in moment: Moment) -> Contender? {
        guard resting.count > 0 else { return nil }
        let now = moment.now
        let manner = moment.orders.manner(ofRecordAt: .max)
        let isNewManner = exchange(&self.manner, with: manner) != manner
        for errand in isNewManner ? resting.putOff(in: nil) : loosened.flatMap(resting.putOff) {
            _ = move(errand, to: all[errand].rest)
        }
        // Since -j has been lowered, more errands may have kept a slot than can run.
        guard running.count < rules.count else { return nil }
        func givesWay(_ errand: ErrandID) -> Bool {
            let (lane, load) = (all[errand].lane, lanes[all[errand].lane].load)
            return all[errand].rest?.kind == .yielding
                && (load.running + load.throttled > 0 || moment.isOpen && lanes.hasRecordToStart(in: lane))
        }
        while true {
            let leaders = resting.leaders(at: now, hasFreeSlot: moment.hasFreeSlot).map {
                (errand: $0.errand, filed: $0.time, contender: contender($0.errand, manner, among: lanes))
            }
            if let late = leaders.first(where: { $0.contender.due > $0.filed }) {
                _ = move(late.errand, to: all[late.errand].rest, notBefore: late.contender.due)
            } else if let errand = leaders.first(where: { $0.filed <= now && givesWay($0.errand) })?.errand,
                var rest = all[errand].rest
            {
                rest.until = now + Self.yieldInterval
                _ = move(errand, to: rest)
            } else {
                return leaders.min {
                    (max($0.contender.due, now), all[$0.errand].number) < (
                        max($1.contender.due, now), all[$1.errand].number
                    )
                }?.contender
            }
        }
    }

    private var restingErrands: [ErrandID] {
        all.identifiers.filter { all[$0].rest != nil }.sorted { all[$0].number < all[$1].number }
    }

    private func contender(_ errand: ErrandID, _ manner: Manner, among lanes: borrowing Lanes) -> Contender {
        let lane = all[errand].lane
        let claim = Claim(all[errand].turnCost, since: all[errand].rest?.until ?? .zero)
        return Contender(
            .retry(errand), in: lane, claim: claim, all[errand].passes ? .passing : manner, under: lanes[lane].schedule)
    }

    // MARK: Outcomes

    /// Notes that the rules have been charged for the running attempt of a release.
    mutating func noteCharge(of number: Int, at now: Time) {
        if let errand = runningErrand(number) { all[errand].noteCharge(at: now) }
    }

    /// Notes the true cost of an errand's latest attempt, and returns what the rules have to be told.
    mutating func correct(_ errand: ErrandID, to cost: Cost) -> Correction { all[errand].correct(to: cost) }

    /// Describes an attempt that has ended, and tells the errands that have yielded to the attempt how it has gone.
    mutating func report(_ result: AttemptResult, wait: Time?, of errand: ErrandID, under hold: Hold?, at now: Time)
        -> (AttemptReport, Effect)
    {
        var attempt = all[errand].report(result, wait: wait, under: hold, mostThrottles: rules.mostThrottles)
        attempt.lastSerial = attemptCount
        if case .throttled = result {
            attempt.hasOpenCompanion = running.contains {
                $0 != errand && all[$0].lane == all[errand].lane && all[$0].holdsSeen == all[errand].holdsSeen
            }
        }
        var effect = Effect(lane: all[errand].lane, load: Load())
        for other in resting.yielding(in: effect.lane) {
            guard var rest = all[other].rest else { continue }
            rest.until = now
            if attempt.beganAfterLatestHold, attempt.answer == .success {
                all[other].isRefusedAlone = true
                rest.kind = .throttledAlone
            } else if attempt.beganAfterLatestHold, case .refusal = attempt.answer, attempt.earlierRefusals == 0 {
                all[other].othersRefused += 1
                if all[other].othersRefused == Self.mostYields { rest.kind = .throttled }
            }
            effect.load += move(other, to: rest).load
        }
        return (attempt, effect)
    }

    /// - Parameters:
    ///   - hold: The wait that the attempt has led to.
    ///   - isInGrace: Whether a signal has come, so that a command that a signal has killed has not failed.
    mutating func take(
        _ outcome: Outcome, of errand: ErrandID, after hold: Hold.Imposed?, isInGrace: Bool, at now: Time
    )
        -> Effect
    {
        switch outcome {
        case .delivered, .attempted(.succeeded, _, _):
            failures.noteSuccess(of: all[errand].number)
            return end(errand, as: .released)
        case .cutShort(let delivered):
            var effect = end(errand, as: .released)
            effect.settlements = effect.settlements.flatMap { $0.cutShort(after: delivered) }
            return effect
        case .impossible:
            return end(errand, as: .unsent)
        case .attempted(.failed(_, _, wasKilled: true), _, _) where isInGrace:
            return end(errand, as: .unsent)
        case .attempted(.failed(let reason, let mayRetry, _), _, _):
            all[errand].failures += 1
            all[errand].throttles = 0
            guard mayRetry, all[errand].failures <= rules.retries else { return fail(errand, because: reason) }
            noteFailure(of: errand, because: reason, at: now)
            let until = now + delay(afterFailure: all[errand].failures)
            return move(
                errand, to: Errand.Rest(kind: rules.countPerKey == nil ? .inSlot : .aside, until: until, reason: reason)
            )
        case .attempted(.throttled(let reason), _, _):
            return noteThrottling(of: errand, because: reason, after: hold, at: now)
        case .comeBack(let delay, let reason):
            all[errand].attempts -= 1
            return move(errand, to: Errand.Rest(kind: .inSlot, until: now + delay, reason: reason))
        }
    }

    /// Settles the resting errands. Each has failed, unless it was throttled or never tried, or the run has been cut off.
    mutating func giveUpRetries(isCutOff: Bool) -> [Effect] {
        guard resting.count > 0 else { return [] }
        return restingErrands.compactMap { errand in
            guard let rest = all[errand].rest else { return nil }
            let failure = Failure(rest.reason, status: .commandFailed)
            let isUnsent = isCutOff || rest.kind.isThrottled || all[errand].failures == 0
            return end(errand, as: isUnsent ? .unsent : .failed(failure))
        }
    }

    private mutating func noteThrottling(
        of errand: ErrandID, because reason: String, after hold: Hold.Imposed?, at now: Time
    )
        -> Effect
    {
        throttledCount += 1
        var rest = Errand.Rest(kind: .throttled, until: now, reason: reason)
        guard hold?.isExcused != true else { return move(errand, to: rest) }
        noteFailure(of: errand, because: reason, at: now)
        all[errand].throttles += 1
        let throttles = all[errand].throttles
        guard throttles < rules.mostThrottles || hold?.isForGood == true else {
            return fail(errand, because: "\(reason), \(throttles) times in a row")
        }
        if all[errand].isRefusedAlone {
            rest.kind = .throttledAlone
            rest.until += delay(afterFailure: throttles)
        } else if throttles > 1, hold?.maySpareOthers != false, !rules.keepsStrictOrder,
            all[errand].othersRefused < Self.mostYields
        {
            rest.kind = .yielding
        }
        return move(errand, to: rest)
    }

    private mutating func noteFailure(of errand: ErrandID, because reason: String, at now: Time) {
        guard rules.retriesForever, case (let position, let attempts) = (all[errand].position, all[errand].attempts)
        else {
            return
        }
        reminder.noteFailure(at: position, attempts: attempts, because: reason, at: now)
    }

    private func delay(afterFailure number: Int) -> Time {
        Backoff(firstDelay: rules.retryDelay).delay(afterFailure: number)
    }

    private mutating func fail(_ errand: ErrandID, because reason: String) -> Effect {
        // Records that failed in an earlier run as well must not keep the job from ever getting past them.
        failures.noteFailure(
            of: all[errand].number, records: all[errand].parcels.filter { !$0.isSecondTry }.recordCount)
        return end(errand, as: .failed(Failure(reason, status: .commandFailed)))
    }

    /// Lets an errand rest or, with `nil`, run.
    private mutating func move(_ errand: ErrandID, to rest: Errand.Rest?, notBefore time: Time? = nil) -> Effect {
        let (lane, before) = (all[errand].lane, all[errand].load)
        withdraw(errand)
        all[errand].rest = rest
        if let rest {
            for index in all[errand].parcels.indices { all[errand].parcels[index].compact() }
            resting.insert(errand, of: lane, for: rest, notBefore: time ?? rest.until, rank: all[errand].number)
        } else {
            running.append(errand)
        }
        return Effect(lane: lane, load: all[errand].load - before)
    }

    private mutating func end(_ errand: ErrandID, as fate: Fate) -> Effect {
        withdraw(errand)
        let ended = all.remove(errand)
        reminder.noteEnd(at: ended.position)
        return Effect(lane: ended.lane, load: Load() - ended.load, settlements: [ended.settlement(as: fate)])
    }

    private mutating func withdraw(_ errand: ErrandID) {
        if let rest = all[errand].rest {
            resting.remove(errand, of: all[errand].lane, after: rest)
        } else if let index = running.lastIndex(of: errand) {
            running.remove(at: index)
        }
    }
}
