import Units

/// The jobs that wait for a further attempt, in the order in which they come due.
struct RestingJobs {
    /// How often a job that yields looks whether the records that it yields to have gone without an attempt.
    private static let yieldInterval = Time.seconds(1)

    private var byNumber: [Int: Job] = [:]
    private var inPlace = TurnOrder<Job>(firstSlot: 0)
    private var aside = TurnOrder<Job>(firstSlot: 2)
    private var yieldingByLane: [ObjectIdentifier: [Job]] = [:]
    private(set) var countInPlace = 0

    var isEmpty: Bool { byNumber.isEmpty }
    var all: [Job] { byNumber.values.sorted { $0.number < $1.number } }

    subscript(number: Int) -> Job? { byNumber[number] }

    func yielding(in lane: Lane) -> [Job] { isEmpty ? [] : yieldingByLane[ObjectIdentifier(lane)] ?? [] }

    mutating func insert(_ job: Job, for rest: Job.Rest) {
        job.state = .resting(rest)
        byNumber[job.number] = job
        if rest.kind == .inPlace {
            countInPlace += 1
            inPlace.insert(job, notBefore: rest.until)
        } else {
            aside.insert(job, notBefore: rest.until)
        }
        if rest.kind == .yielding { yieldingByLane[ObjectIdentifier(job.lane), default: []].append(job) }
    }

    /// Does nothing if the job is not resting.
    mutating func remove(_ job: Job) {
        guard let rest = job.rest else { return }
        byNumber[job.number] = nil
        inPlace.remove(job)
        aside.remove(job)
        if rest.kind == .inPlace { countInPlace -= 1 }
        guard rest.kind == .yielding else { return }
        let others = yieldingByLane[ObjectIdentifier(job.lane), default: []].filter { $0 !== job }
        yieldingByLane[ObjectIdentifier(job.lane)] = others.isEmpty ? nil : others
    }

    /// Files every job anew, because the rules may now allow some of them sooner.
    mutating func reorder() {
        for job in all { postpone(job, until: nil) }
    }

    /// Brings the order up to date, for `next`.
    /// - Parameter hasOtherRecord: Whether a lane has a record that could go before a job that yields.
    mutating func advance(to now: Time, isStepping: Bool, hasOtherRecord: (Lane) -> Bool) {
        func time(_ job: Job) -> Time { job.contender(isStepping: isStepping).due }
        func givesWay(_ job: Job) -> Bool {
            let load = job.lane.load
            return job.rest?.kind == .yielding && (load.running + load.throttled > 0 || hasOtherRecord(job.lane))
        }
        while true {
            inPlace.advance(to: now, time: time, rank: \.number)
            aside.advance(to: now, time: time, rank: \.number)
            let ready = [inPlace.firstReady, aside.firstReady].compactMap { $0 }
            // Another turn of its lane may have put a job off since it became ready.
            guard let job = ready.first(where: { time($0) > now || givesWay($0) }) else { return }
            postpone(job, until: time(job) > now ? nil : now + Self.yieldInterval)
        }
    }

    /// Of the jobs that may go the oldest, or else the one that may go soonest.
    func next(hasFreeJob: Bool, isStepping: Bool, at now: Time) -> Contender? {
        let jobs = [inPlace.first, hasFreeJob ? aside.first : nil].compactMap { $0 }.sorted { $0.number < $1.number }
        return jobs.map { $0.contender(isStepping: isStepping) }.min { max($0.due, now) < max($1.due, now) }
    }

    private mutating func postpone(_ job: Job, until time: Time?) {
        guard var rest = job.rest else { return }
        rest.until = time ?? rest.until
        remove(job)
        insert(job, for: rest)
    }
}
