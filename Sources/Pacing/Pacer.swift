import Flow
import Messages
import Records
import Timing
import Units

/// Decides which records go next, and when. Events go in with the time, and steps come out. The pacer has no timer,
/// calls nobody back, and makes no system call.
///
/// Each of its parts owns one concern. The pacer calls the parts and passes their answers on, and this file follows
/// a record from top to bottom: it is read, waits for its turn, is released, and has an outcome.
package struct Pacer: ~Copyable {
    /// The few settings that the pacer needs for itself. Each part has its own.
    struct Settings {
        let runsCommands: Bool
        let grace: Time
        let batch: Cost?
        /// Whether any rule counts something other than turns.
        let isWeighed: Bool
        let talliesDrops: Bool
        let lingers: Bool
        /// Whether a write lasts until its reader has taken it.
        let waitsForReader: Bool
    }

    /// A job that reads files exits rather than wait out a hold longer than this, so that cron can run it again later.
    private static let longestHold = Time.seconds(2 * 3600)

    let settings: Settings
    private(set) var lifecycle = Lifecycle()
    private(set) var steering: Steering
    private(set) var backlog: Backlog
    private(set) var turns: Turns
    private(set) var store: StoreTurn?
    private(set) var marks: DropMarks
    private var hindrance = Hindrance()
    private let check: RecordCheck
    private(set) var jobs: Jobs
    private var ruleLog: RuleLog
    private var agenda: Agenda
    private var isCongested = false

    init(_ plan: Plan, output: OutputLimits, longestHeadStart: Time) {
        settings = Settings(plan, output: output)
        steering = Steering(plan)
        backlog = Backlog(plan, output: output)
        check = RecordCheck(labeller: plan.labels, objection: output.objection)
        turns = Turns(plan, output: output, checksRecords: check.isNeeded, longestHeadStart: longestHeadStart)
        store = StoreTurn(plan)
        marks = DropMarks(style: plan.dropMarks, hasKeys: plan.hasKeys)
        jobs = Jobs(plan.commands ?? CommandRules(), places: output.slots, cutsTime: plan.replay?.cutsTime == true)
        ruleLog = RuleLog(hasKeys: plan.hasKeys, sharedName: plan.sharedName)
        agenda = Agenda(talliesDrops: plan.talliesDrops)
        if turns.left == 0 { end(.countReached) }
    }

    // MARK: Events in, steps out

    mutating func handle(_ event: Event, at now: Time) {
        do throws(Failure) {
            switch event {
            case .arrived(let parcels): try receive(parcels, at: now)
            case .inputEnded(let completion): try endInput(completion)
            case .fileBegins(let position): backlog.noteFile(at: position)
            case .inputIsFinite: lifecycle.noteFiniteInput()
            case .begun(let number): jobs.runningJob(number).map { charge($0, countsTurn: true, at: now) }
            case .outcome(let number, let outcome): jobs.runningJob(number).map { take(outcome, of: $0, at: now) }
            case .storeAnswered(let answer): try take(answer, at: now)
            case .ended(let ending): endAfterGrace(ending, at: now)
            }
        } catch {
            cutInput(because: error)
        }
    }

    /// - Parameter isCongested: Whether a stage behind the pacer is so far behind that no more should be read.
    mutating func next(at now: Time, output condition: OutputCondition, awaiting awaited: Int?, isCongested: Bool)
        -> Step
    {
        self.isCongested = isCongested || awaited != nil
        if !agenda.hasSteps, case .broken(let ending) = condition, !lifecycle.isAborting { end(ending) }
        while !agenda.hasSteps {
            agenda.wait = Wait()
            do {
                if try advance(at: now, output: condition, awaiting: awaited) == .idle { break }
            } catch {
                cutInput(because: error)
            }
        }
        return agenda.takeStep() ?? .wait(agenda.wait)
    }

    /// Does the most urgent thing that the phase of the run allows.
    private mutating func advance(at now: Time, output condition: OutputCondition, awaiting awaited: Int?)
        throws(Failure) -> Activity
    {
        let hasFreeJob = condition == .ready && jobs.hasFreePlace
        hindrance.update(isActive: steering.orders.isPaused || !hasFreeJob || awaited != nil, at: now)
        let moment = Moment(
            now: now, orders: steering.orders, isOutputReady: condition == .ready, hasFreeJob: hasFreeJob,
            isAwaitingAnswer: condition == .slow || store?.isAboutToKnow == true,
            isStoreClosed: store?.mightGo(at: now) == false, unhinderedSince: hindrance.end, awaitedPosition: awaited)
        // The end of a ramp also ends the retries that are left after the input.
        if lifecycle.allowsRetries, let time = steering.stopTime {
            guard time > now else {
                end(.stopped)
                return .acted
            }
            agenda.wait.wake(at: time)
        }
        switch lifecycle.phase {
        case .reading, .draining:
            return try flow(in: moment)
        case .closing where !jobs.isEmpty || !moment.isOutputReady:
            guard case .idle(let heldUntil) = try release(in: moment) else { return .acted }
            return giveUp(onHoldUntil: heldUntil, in: moment)
        case .closing(let ending, _):
            if leaveRest(withMarks: true, in: moment) == .idle { lifecycle.beginLingering(ending) }
        case .grace(_, let deadline) where now < deadline && (!jobs.isEmpty || condition == .stalled):
            agenda.wait.wake(at: deadline)
            return .idle
        case .grace(let ending, _):
            agenda.add(lifecycle.abort(for: ending))
        case .aborting(let ending):
            guard jobs.isEmpty else { return .idle }
            if leaveRest(withMarks: ending.isSignal, in: moment) == .idle { agenda.add(lifecycle.finish(ending)) }
        case .lingering(let ending) where settings.lingers && ending.allowsLingering && endOfLingering > now:
            agenda.wait.wake(at: endOfLingering)
            return .idle
        case .lingering(let ending):
            agenda.add(lifecycle.finish(ending))
        case .over:
            return .idle
        }
        return .acted
    }

    // MARK: A record is read

    private mutating func receive(_ parcels: [Parcel], at now: Time) throws(Failure) {
        lifecycle.isAskingForInput = false
        steering.noteRead(parcels, at: now)
        if let syntax = parcels.last?.syntax { marks.syntax = syntax }
        try backlog.receive(parcels)
    }

    private mutating func endInput(_ completion: Completion) throws(Failure) {
        guard lifecycle.phase == .reading else { return }
        if case .failed(let failure) = completion { lifecycle.endInput(as: .failed(failure)) }
        lifecycle.endInput(as: .finished)
        try backlog.noteEndOfInput()
    }

    /// The work of a run that is open: release what may go, then let records into the buffer, then read more.
    private mutating func flow(in moment: Moment) throws(Failure) -> Activity {
        if agenda.isTallyFull { collectDrops(at: moment.now) }
        backlog.dropAged(at: moment.now, agenda: &agenda)
        if agenda.hasSteps { return .acted }
        if case .draining(let ending) = lifecycle.phase {
            backlog.closeIfAllHaveArrived(agenda: &agenda)
            if backlog.isEmpty { lifecycle.noteDrained(ending) }
            if backlog.isEmpty { return .acted }
        }
        guard try backlog.prepareForRelease(overall: turns.overall, in: moment, agenda: &agenda) == .idle,
            case .idle(let heldUntil) = try release(in: moment),
            try backlog.admit(overall: turns.overall, in: moment, agenda: &agenda) == .idle,
            markIdleLane(in: moment) == .idle, giveUp(onHoldUntil: heldUntil, in: moment) == .idle
        else { return .acted }
        backlog.notePeak()
        guard lifecycle.phase == .reading, !lifecycle.isAskingForInput, !isCongested, backlog.wantsInput(in: moment)
        else {
            return .idle
        }
        read(.more)
        return .acted
    }

    private mutating func read(_ demand: Demand) {
        lifecycle.isAskingForInput = true
        agenda.add(.read(demand))
    }

    // MARK: It waits for its turn

    private enum ReleaseResult {
        case acted
        /// Nothing can go now. If the next record is held, this has the end of that hold.
        case idle(heldUntil: Time?)
    }

    /// Starts a release if one may go, and otherwise notes when one may.
    private mutating func release(in moment: Moment) throws(Failure) -> ReleaseResult {
        guard moment.isOutputReady else { return .idle(heldUntil: nil) }
        updateOrder(in: moment)
        guard let contender = nextContender(in: moment) else { return .idle(heldUntil: nil) }
        guard refuseIfImpossible(contender, at: moment.now) == .idle else { return .acted }

        let creditStart = max(moment.unhinderedSince, backlog.arrivals.heldBackUntil)
        let time = turns.time(of: contender, creditFrom: creditStart)
        switch try advice(for: contender, at: time, in: moment) {
        case .go:
            try start(contender, at: max(time, moment.now), creditFrom: creditStart, in: moment)
            return .acted
        case .ask(let question): agenda.add(.ask(question))
        case .wait(let wakeTime): agenda.wait.wake(at: wakeTime)
        case .awaitAnswer: break
        }
        let heldUntil = max(
            contender.lane.schedule.restraint?.heldUntil ?? .distantPast, store?.heldUntil ?? .distantPast)
        let cause = heldUntil >= time ? .hold(until: heldUntil) : turns.limit(delaying: contender, until: time)
        agenda.wait.expectRelease(at: max(time, store?.expected ?? time), because: cause)
        agenda.wait.wake(at: store?.recheckTime)
        return agenda.hasSteps ? .acted : .idle(heldUntil: heldUntil)
    }

    private mutating func updateOrder(in moment: Moment) {
        if let time = store?.recheckTime, time <= moment.now {
            store?.forgetRefusedKeys()
            backlog.lanes.forgetRefusalsByStore()
            jobs.reorder()
        }
        backlog.advance(to: moment)
        guard !jobs.resting.isEmpty else { return }
        let isOpen = lifecycle.isOpen
        jobs.advance(to: moment.now, isStepping: moment.orders.isStepping) { isOpen && backlog.hasRecord(for: $0) }
    }

    /// A record that passes goes before a retry, and a retry before any other record, unless it would keep that waiting.
    private func nextContender(in moment: Moment) -> Contender? {
        let mayStart = lifecycle.isOpen && moment.hasFreeJob
        var next = mayStart ? backlog.nextWaiting(in: moment) : nil
        if !jobs.resting.isEmpty, moment.orders.allowsTurns {
            let retry = jobs.resting.next(
                hasFreeJob: moment.hasFreeJob, isStepping: moment.orders.isStepping, at: moment.now)
            next = Contender.choose(retry, over: next, at: moment.now)
        }
        return Contender.choose(mayStart ? backlog.nextPassing(under: moment.orders) : nil, over: next, at: moment.now)
    }

    /// Deals with a record that can never go, so that no turn is waited for on its account.
    private mutating func refuseIfImpossible(_ contender: Contender, at now: Time) -> Activity {
        if case .waiting = contender.kind, check.isNeeded, let failure = check.failure(of: contender.lane.queue.first),
            let record = backlog.removeFirst(from: contender.lane)
        {
            jobs.refuse(RecordCheck.Refusal(record: record, failure: failure), at: now, agenda: &agenda)
            haltIfTooManyFailures()
            return .acted
        }
        guard let failure = turns.failure(ofOversized: contender) else { return .idle }
        end(.failed(failure))
        return .acted
    }

    /// What to do for a contender that this process's own rules allow at `time`.
    private mutating func advice(for contender: Contender, at time: Time, in moment: Moment) throws(Failure)
        -> StoreTurn.Advice
    {
        guard store != nil else {
            let handOver = time - turns.headStart(under: backlog.lanes.rules.pace)
            return handOver <= moment.now ? .go : .wait(until: handOver)
        }
        let lane = contender.lane
        var cost = contender.claim.cost
        // A store that counts bytes or units has to be asked for those of the whole batch.
        if case .waiting = contender.kind, let batch = settings.batch, settings.isWeighed {
            if time <= moment.now + StoreTurn.longestLead {
                try backlog.gather(batch, in: lane, in: moment, agenda: &agenda)
            }
            let room = turns.roomInOneTurn(
                for: contender.claim, in: lane, at: max(time, moment.now), isStepping: moment.orders.isStepping)
            cost = lane.queue.cost(within: room.raised(to: cost)).capped(by: .oneRecord)
        }
        let bid = StoreBid(key: key(of: lane), cost: cost, least: settings.isWeighed ? contender.claim.cost : .least)
        return store?.advice(on: bid, readyAt: time, at: moment.now) ?? .go
    }

    private mutating func take(_ answer: StoreAnswer, at now: Time) throws(Failure) {
        let lane = (store?.bid?.key ?? []).withUnsafeBytes { backlog.lanes.lane(for: $0) }
        store?.take(answer)
        switch answer {
        case .granted: return
        case .failed(let failure): return end(.failed(failure))
        case .refused, .unreachable: break
        case .keyRefused(let nextTurn, let heldUntil):
            guard let lane else { return }
            let isNew = lane.schedule.restraint?.storeRefusal == nil
            store?.noteRefusedKey(isNew: isNew, heldUntil: heldUntil, among: backlog.lanes.keys.count, at: now)
            backlog.lanes.changeSchedule(of: lane) { $0.note(.init(nextTurn: nextTurn, heldUntil: heldUntil)) }
        }
        if let lane, lifecycle.isOpen { try backlog.disallow(lane, agenda: &agenda) }
    }

    // MARK: It is released

    private mutating func start(_ contender: Contender, at start: Time, creditFrom: Time, in moment: Moment)
        throws(Failure)
    {
        collectDrops(at: moment.now)
        if let mark = marks.takeMark(before: contender.lane, at: moment.now) { return agenda.add(.mark(mark)) }
        var draft = turns.draft(
            for: contender, at: start, creditFrom: creditFrom,
            heldBackUntil: max(store?.expected ?? .zero, backlog.arrivals.heldBackUntil),
            grant: settings.isWeighed ? store?.grant ?? .unlimited : .unlimited, orders: moment.orders)
        switch contender.kind {
        case .unmade:
            let room = draft.entries[0].room.capped(by: draft.room)
            read(.turn(records: room.records, bytes: room.bytes))
        case .retry(let number):
            jobs.retry(number, as: draft, agenda: &agenda) { backlog.lanes.replaceLoad($1, with: $2, in: $0) }
        case .waiting, .passing:
            if draft.manner != .passing { backlog.noteProgress(of: draft, at: moment.now) }
            // Even if the input fails meanwhile, the records that have been drafted go.
            defer { startJob(for: &draft) }
            try backlog.fill(&draft, in: moment.advanced(to: start), agenda: &agenda)
        }
    }

    private mutating func startJob(for draft: inout Draft) {
        let refusals = check.removeRefused(from: &draft)
        if draft.parcels.isEmpty {
            backlog.charge(draft, wasDelayed: false, at: draft.start)
            for refusal in refusals { jobs.refuse(refusal, at: draft.start, agenda: &agenda) }
        } else {
            let notes = settings.talliesDrops ? marks.takeNotes(from: draft.entries[0].lane) : Notes()
            jobs.start(draft, refusing: refusals, notes: notes, agenda: &agenda) {
                backlog.lanes.replaceLoad($1, with: $2, in: $0)
            }
        }
        haltIfTooManyFailures()
    }

    /// Tells every rule of a job's turn. The turn of a command ends when it has begun, and that of a write when the
    /// write is complete.
    /// - Parameter countsTurn: Whether the turn also counts toward -n, which one that was cut short does not.
    private mutating func charge(_ job: Job, countsTurn: Bool, at now: Time) {
        guard let draft = job.turn.take() else { return }
        let wasDelayed = settings.waitsForReader || hindrance.isActive && !settings.runsCommands
        backlog.charge(draft, wasDelayed: wasDelayed, at: now)
        turns.charge(draft, wasDelayed: wasDelayed, at: now)
        store?.spend()
        if let lane = backlog.lanes.sole {
            ruleLog.noteTurn(of: draft, whole: lane.schedule, at: now)
        } else {
            ruleLog.noteTurn(of: draft, whole: turns.overall, at: now)
        }
        steering.noteTurn()
        followRamp(at: now)
        guard countsTurn, !draft.parcels.isEmpty else { return }
        backlog.noteProgress(of: draft, at: now)
        turns.count(draft)
        if turns.left == 0 { end(.countReached) }
    }

    // MARK: It has an outcome

    private mutating func take(_ outcome: Outcome, of job: Job, at now: Time) {
        charge(job, countsTurn: !outcome.isCutShort, at: now)
        var hold: Hold.Imposed?
        if case .attempted(let result, let wait) = outcome {
            let before = job.lane.schedule.restraint?.hold
            let attempt = job.report(
                result, wait: wait, tally: before?.tally ?? Hold.Tally(), mostThrottles: jobs.rules.mostThrottles)
            jobs.informYieldingJobs(of: attempt, of: job, at: now) { backlog.lanes.replaceLoad($1, with: $2, in: $0) }
            let backoff = Backoff(firstDelay: jobs.rules.retryDelay, mayGiveUp: !lifecycle.isInputLive)
            hold = backlog.lanes.changeSchedule(of: job.lane) { $0.note(attempt, under: backoff, at: now) }
            if before?.lastingRefusal != nil, result == .succeeded { jobs.reorder() }
        }
        if let hold { impose(hold, on: job.lane, at: now) }
        jobs.take(
            outcome, of: job, isWaitNamed: hold?.isNamed == true, isInGrace: lifecycle.isInGrace, at: now,
            agenda: &agenda
        ) {
            backlog.lanes.replaceLoad($1, with: $2, in: $0)
        }
        if case .impossible(let failure) = outcome { end(.failed(failure)) }
        haltIfTooManyFailures()
        giveUpRetriesIfEnding()
    }

    private mutating func impose(_ hold: Hold.Imposed, on lane: Lane, at now: Time) {
        ruleLog.noteHold(of: lane)
        if store != nil, hold.length > .zero { agenda.add(.shareHold(hold.length, key: key(of: lane))) }
        guard let reason = hold.reason, let until = lane.schedule.restraint?.hold.until else { return }
        let subject = backlog.lanes.sole == nil ? "the key \(lane.key.bytes.excerpt)" : "all commands"
        agenda.add(.notice("\(reason); holding \(subject) for \((until - now).rough)"))
    }

    private func key(of lane: Lane) -> [UInt8]? { backlog.lanes.sole == nil ? Array(lane.key.bytes) : nil }

    // MARK: It is dropped

    private mutating func collectDrops(at now: Time) {
        guard settings.talliesDrops else { return }
        marks.collect(agenda.takeDropTally(), forgotten: backlog.lanes.takeForgottenDrops(), at: now)
    }

    private mutating func markIdleLane(in moment: Moment) -> Activity {
        collectDrops(at: moment.now)
        guard settings.talliesDrops, moment.isOutputReady, !moment.orders.isPaused else { return .idle }
        let opening = max(turns.opening, store?.expected ?? moment.now)
        guard let mark = marks.takeIdleMark(opening: opening, at: moment.now, wait: &agenda.wait) else { return .idle }
        agenda.add(.mark(mark))
        return .acted
    }

    // MARK: The run ends

    private var endOfLingering: Time { min(settled, steering.stopTime ?? settled) }

    /// Takes an ending that comes from outside. Running commands may be given time first.
    private mutating func endAfterGrace(_ ending: Ending, at now: Time) {
        guard settings.grace > .zero, jobs.runningCount > 0, lifecycle.allowsGrace(for: ending) else {
            return end(ending)
        }
        lifecycle.beginGrace(for: ending, until: now + settings.grace)
        giveUpRetriesIfEnding()
        let commands = jobs.runningCount.counting("command")
        agenda.add(
            .notice(
                "waiting up to \(settings.grace.spelled) for \(commands) to finish; send the signal again to stop sooner"
            ))
    }

    private mutating func end(_ ending: Ending) {
        if let step = lifecycle.end(ending) { agenda.add(step) }
        giveUpRetriesIfEnding()
    }

    /// Takes no more input, and ends with `failure` when the records in the buffer have gone.
    private mutating func cutInput(because failure: Failure) {
        guard lifecycle.isOpen else { return }
        lifecycle.endInput(as: .failed(failure))
        backlog.leaveArrivalsUnsent(agenda: &agenda)
        agenda.add(.stopReading)
    }

    private mutating func haltIfTooManyFailures() {
        guard let length = jobs.failuresToHaltAt, lifecycle.allowsRetries else { return }
        if jobs.rules.haltsAfter != 1 {
            agenda.add(.notice("halting, because \(length) records in a row have failed"))
        }
        end(.halted)
    }

    private mutating func giveUpRetriesIfEnding() {
        guard !lifecycle.allowsRetries else { return }
        jobs.giveUpRetries(isCutOff: lifecycle.isCutOff, agenda: &agenda) {
            backlog.lanes.replaceLoad($1, with: $2, in: $0)
        }
    }

    /// Ends a finite job that could do nothing but wait out a long hold.
    private mutating func giveUp(onHoldUntil time: Time?, in moment: Moment) -> Activity {
        guard let time, time - moment.now > Self.longestHold, jobs.runningCount == 0, !lifecycle.isInputLive else {
            return .idle
        }
        let mayFindOtherKeys =
            lifecycle.phase == .reading && backlog.lanes.sole == nil && moment.awaitedPosition == nil
            && backlog.wantsInput(in: moment)
        guard !mayFindOtherKeys else { return .idle }
        let refusal =
            time == .never
            ? backlog.lanes.all.lazy.compactMap { $0.schedule.restraint?.hold.lastingRefusal }.first : nil
        end(refusal.map { .refused(reason: $0) } ?? .held(until: time))
        return .acted
    }

    /// Writes the last marks, and then settles the backlog as unsent. It is idle once nothing is left.
    private mutating func leaveRest(withMarks: Bool, in moment: Moment) -> Activity {
        collectDrops(at: moment.now)
        if withMarks, moment.isOutputReady, let mark = marks.takeFinalMark(at: moment.now) {
            agenda.add(.mark(mark))
            return .acted
        }
        backlog.leaveSomeUnsent(agenda: &agenda)
        guard backlog.isEmpty else { return .acted }
        agenda.add(.stopReading)
        return .idle
    }

    // MARK: Steering and resuming

    /// - Parameter lastRead: The position of the last record that has been read.
    mutating func steer(_ order: Order, lastRead: Int, at now: Time) throws(Failure) {
        if let objection = steering.objection(to: order, isInputLive: lifecycle.isInputLive) { throw .usage(objection) }
        steering.obey(order, lastRead: lastRead, at: now)
        switch order {
        case .set, .speed, .timetable:
            backlog.changeSpeed(to: steering.pace, doublings: steering.doublings, at: now)
            hindrance.forfeitCredit(at: now)
        case .catchUp: backlog.dropAllWaiting(agenda: &agenda)
        case .stop: end(.stopped)
        case .off, .pause, .resume, .step, .flush: break
        }
        ruleLog.noteOrder()
        followRamp(at: now)
        jobs.reorder()
    }

    /// Tells the lanes when the clock of a ramp has started or stopped.
    private mutating func followRamp(at now: Time) {
        if let ramp = steering.updateRamp(at: now) { backlog.lanes.follow(ramp) }
    }

    /// Goes on from an earlier run, and from now on notes each change for the next.
    mutating func resume(from earlier: SavedRules, at now: Time) {
        let (histories, isSamePace) = ruleLog.begin(after: earlier, under: backlog.lanes.rules)
        for (key, history) in histories {
            guard let lane = key?.withUnsafeBytes({ backlog.lanes.add(key: $0) }) ?? backlog.lanes.sole else {
                turns.resume(from: history)
                continue
            }
            backlog.lanes.changeSchedule(of: lane) { $0.resume(from: history, isSamePace: isSamePace) }
        }
        backlog.lanes.forgetKeys(at: now, toFit: 0)
    }

    /// What has been added since the last call or, if `isWhole`, all that still matters.
    mutating func takeSavedRules(isWhole: Bool, at now: Time) -> RulesToSave {
        let nextTurn = max(self.nextTurn, now)
        guard isWhole else { return ruleLog.takeChanges(under: backlog.lanes.rules, nextTurn: nextTurn) }
        return ruleLog.takeWhole(
            of: backlog.lanes.all, overall: turns.overall, under: backlog.lanes.rules, nextTurn: nextTurn, at: now)
    }
}
