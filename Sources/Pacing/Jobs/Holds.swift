import Timing
import Units

/// Works out for how long a lane is held after a server has refused an attempt, or a store has refused its key.
struct Holds {
    /// A hold that an attempt has led to.
    struct Imposed: Equatable {
        let length: Time
        /// What to tell the user, if the hold is worth a notice.
        var reason: String?
        /// Whether the server named this length.
        var isNamed = true
    }

    /// A hold that no refusal has earned is worth a notice from this length on.
    private static let noticeableLength = Time.seconds(10)
    /// How soon a store is asked again about the keys that it has refused, since anyone may reset it meanwhile.
    /// The time grows with the number of keys, so that asking stays a small part of the work.
    private static let recheckDelay = (least: Time.seconds(5), perKey: Time.milliseconds(10))
    private static let leastLengthToPrune = 64
    /// After one record has used up its refusals, this many refusals of another show that the server refuses them all.
    private static let refusalsToGiveUp = 3

    private let rules: CommandRules
    /// How many attempts have been throttled.
    private(set) var throttledCount = 0
    /// What the server last answered in a lane that has been given up.
    private(set) var lastingRefusal: String?
    private var latestOwnEnd = Time.distantPast
    private var latestEndFromStore = Time.distantPast
    private var refusedByStore: [Lane] = []
    /// When `refusedByStore` grows to this length, the refusals that have passed are taken out of it.
    private var lengthToPruneAt = Self.leastLengthToPrune
    private var firstRefusalByStore = Time.zero

    init(_ rules: CommandRules) {
        self.rules = rules
    }

    /// The end of the longest hold.
    var latestEnd: Time { max(latestOwnEnd, latestEndFromStore) }

    func end(in lane: Lane) -> Time? {
        lane.hold.map { max($0.end, $0.fromStore?.heldUntil ?? $0.until) }
    }

    // MARK: Servers

    /// Notes how an attempt has gone, and extends the hold of its lane if the attempt leads to one.
    /// - Parameters:
    ///   - namedWait: The wait that the server named, or the reset of a quota that the attempt has used up.
    ///   - mayGiveUp: Whether a later run can get the records again, so that this one need not go on asking.
    mutating func note(_ result: AttemptResult, of job: Job, namedWait: Time?, mayGiveUp: Bool, at now: Time)
        -> Imposed?
    {
        if let namedWait { Self.hold(of: job.lane).namedUntil = max(job.lane.hold?.namedUntil ?? now, now + namedWait) }
        let imposed: Imposed?
        var cause = "the server says that its quota is used up"
        if case .throttled(let reason) = result {
            throttledCount += 1
            cause = "record \(job.parcels[0].position): \(reason)"
            if isRefusedForGood(job), mayGiveUp { return giveUp(job.lane, because: reason, at: now) }
            imposed =
                job.isRefusedAlone
                ? Self.hold(named: namedWait, because: cause)
                : holdAfterRefusal(of: job, because: cause, namedWait: namedWait, at: now)
        } else {
            if result == .succeeded, let hold = job.lane.hold {
                hold.successes += 1
                (hold.hasExhaustedRecord, hold.isGivenUp) = (false, false)
            }
            if job.beganAfterLatestHold { job.lane.hold?.streak = 0 }
            let rules = job.lane.schedule.rules
            job.lane.hold?.adaptiveRate?.noteSuccess(
                ofAttemptBegunAt: job.attemptBegan, isAfterRefusals: job.beganAfterLatestHold,
                ceiling: rules.pace?.quota.measure == .records ? rules.rate(at: now) : nil, at: now)
            imposed = Self.hold(named: namedWait, because: cause)
        }
        if let imposed { extend(job.lane, until: now + imposed.length, because: cause) }
        return imposed
    }

    /// Counts a refusal, and returns whether it shows that the server refuses every record of the lane.
    private func isRefusedForGood(_ job: Job) -> Bool {
        let hold = Self.hold(of: job.lane)
        guard !hold.isGivenUp, !job.isSecondTry else { return hold.isGivenUp }
        job.refusals = (job.refusals.afterSuccess == hold.successes ? job.refusals.count + 1 : 1, hold.successes)
        if hold.hasExhaustedRecord, job.refusals.count >= Self.refusalsToGiveUp { return true }
        if job.throttles + 1 >= rules.mostThrottles { hold.hasExhaustedRecord = true }
        return false
    }

    /// What pace has only guessed is forgotten, so that a run after the trouble has been put right starts at once.
    private mutating func giveUp(_ lane: Lane, because reason: String, at now: Time) -> Imposed {
        let hold = Self.hold(of: lane)
        lastingRefusal = reason
        hold.isGivenUp = true
        hold.until = max(hold.namedUntil, now)
        hold.streak = 0
        hold.adaptiveRate = nil
        return Imposed(length: hold.until - now)
    }

    /// Under --adapt, counts a turn against the rate of its lane.
    func noteTurn(in lane: Lane, at now: Time) {
        guard rules.adapts else { return }
        let hold = Self.hold(of: lane)
        if hold.adaptiveRate == nil { hold.adaptiveRate = AdaptiveRate() }
        hold.adaptiveRate?.noteTurn(at: now)
    }

    /// Takes over the rate that an earlier run has found, and the time of that run's last turn.
    func restore(in lane: Lane, rate: Double, lastTurn: Time?) {
        guard rules.adapts else { return }
        var adaptiveRate = AdaptiveRate(rate: rate)
        if let lastTurn { adaptiveRate.noteTurn(at: lastTurn) }
        Self.hold(of: lane).adaptiveRate = adaptiveRate
    }

    /// Takes over a hold from an earlier run.
    mutating func restore(in lane: Lane, until time: Time, streak: Int, cause: String?) {
        extend(lane, until: time, because: cause)
        lane.hold?.streak = streak
    }

    private static func hold(named wait: Time?, because reason: String) -> Imposed? {
        wait.map { Imposed(length: $0, reason: $0 < noticeableLength ? nil : reason) }
    }

    private func holdAfterRefusal(of job: Job, because reason: String, namedWait: Time?, at now: Time)
        -> Imposed
    {
        let isNewHold = job.beganAfterLatestHold
        let hold = Self.hold(of: job.lane)
        if isNewHold {
            hold.count += 1
            hold.adaptiveRate?.noteRefusal(ofAttemptBegunAt: job.attemptBegan, at: now)
        }
        if namedWait == nil, hold.adaptiveRate?.isShutOut == false { return Imposed(length: .zero, isNamed: false) }
        if isNewHold { hold.streak += 1 }
        var imposed = Imposed(length: rules.delay(afterFailure: max(hold.streak, 1)), isNamed: false)
        // A second refusal in a row shows that a short wait that the server names cannot be trusted.
        if let namedWait, job.throttles == 0 || namedWait >= imposed.length { imposed = Imposed(length: namedWait) }
        if isNewHold || now + imposed.length > hold.until + .seconds(1) { imposed.reason = reason }
        return imposed
    }

    private mutating func extend(_ lane: Lane, until time: Time, because cause: String?) {
        let hold = Self.hold(of: lane)
        if time > hold.until { hold.cause = cause }
        hold.until = max(hold.until, time)
        latestOwnEnd = max(latestOwnEnd, time)
    }

    private static func hold(of lane: Lane) -> Hold {
        let hold = lane.hold ?? Hold()
        lane.hold = hold
        return hold
    }

    // MARK: Stores

    mutating func noteRefusalByStore(of lane: Lane, nextTurn: Time, heldUntil: Time?, at now: Time) {
        if refusedByStore.count >= lengthToPruneAt { forgetPassedRefusalsByStore(at: now) }
        if refusedByStore.isEmpty { firstRefusalByStore = now }
        let hold = Self.hold(of: lane)
        if hold.fromStore == nil { refusedByStore.append(lane) }
        hold.fromStore = (nextTurn, heldUntil)
        latestEndFromStore = max(latestEndFromStore, heldUntil ?? .distantPast)
    }

    /// When the store is to be asked again about the keys that it has refused.
    var recheckTime: Time? {
        guard !refusedByStore.isEmpty else { return nil }
        return firstRefusalByStore + Self.recheckDelay.least + Self.recheckDelay.perKey * (refusedByStore.count - 1)
    }

    /// Forgets what the store has said of keys, and returns the lanes that this concerns.
    mutating func forgetRefusalsByStore() -> [Lane] {
        for lane in refusedByStore { lane.hold?.fromStore = nil }
        latestEndFromStore = .distantPast
        lengthToPruneAt = Self.leastLengthToPrune
        return exchange(&refusedByStore, with: [])
    }

    /// Without this, a steady flow of refused keys would put the recheck off for ever, and keep all their lanes.
    private mutating func forgetPassedRefusalsByStore(at now: Time) {
        for lane in refusedByStore {
            guard let (nextTurn, heldUntil) = lane.hold?.fromStore else { continue }
            if max(nextTurn, heldUntil ?? nextTurn) <= now { lane.hold?.fromStore = nil }
        }
        refusedByStore.removeAll { $0.hold?.fromStore == nil }
        lengthToPruneAt = max(2 * refusedByStore.count, Self.leastLengthToPrune)
    }
}
