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
        let grace: Time
        let lingers: Bool
        let cutsTime: Bool
        let isDryRun: Bool
    }

    /// A release that has been handed to the output, and for which the rules have not been charged yet. The turn of a
    /// command ends when the command has begun, and that of a write when the write is complete.
    private struct OpenTurn {
        let number: Int
        let notes: Notes
        var draft: Draft

        /// How the records of a complete write are settled.
        var settlement: Settlement {
            Settlement(parcels: draft.parcels, fate: .released, release: (number, draft.start, 1), notes: notes)
        }
    }

    /// Whether the pacer has changed anything, and so has to look again before it waits.
    private enum Activity {
        case acted
        case idle
    }

    /// A job that reads files exits rather than wait out a hold longer than this, so that cron can run it again later.
    private static let longestHold = Time.seconds(2 * 3600)

    let settings: Settings
    private(set) var lifecycle = Lifecycle()
    private(set) var backlog: Backlog
    private(set) var gate: Gate
    private var check: RecordCheck
    private(set) var errands: Errands
    private var openTurn: OpenTurn?
    /// The number of the latest release.
    private var lastNumber = 0
    private var ruleLog: RuleLog
    private var agenda = Agenda()
    /// The number of input bytes up to the end of the last record that has had its turn.
    private(set) var takenOffset = 0

    init(_ plan: Plan, output: OutputLimits, longestHeadStart: Time) {
        settings = Settings(plan)
        backlog = Backlog(plan)
        check = RecordCheck(labeller: plan.labels, objection: output.objection)
        gate = Gate(plan, output: output, checksRecords: check.isNeeded, longestHeadStart: longestHeadStart)
        errands = Errands(plan.commands ?? CommandRules(), slots: output.slots)
        ruleLog = RuleLog(hasKeys: plan.hasKeys, sharedName: plan.sharedName)
        if gate.turnsLeft == 0 { end(.countReached) }
    }

    // MARK: Events in, steps out

    mutating func handle(_ event: Event, at now: Time) {
        do throws(Failure) {
            switch event {
            case .arrived(let parcels): try receive(parcels, at: now)
            case .inputEnded(let completion): try endInput(completion)
            case .fileBegins(let position): backlog.noteFile(at: position)
            case .inputIsFinite: lifecycle.noteFiniteInput()
            case .begun(let number): closeTurn(of: number, isCounted: true, at: now)
            case .outcome(let number, let outcome): take(outcome, of: number, at: now)
            case .storeAnswered(let answer): try take(answer, at: now)
            case .clockRead(let clock): follow(gate.note(clock, at: now))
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
        if !hasSteps, case .broken(let ending) = condition, !lifecycle.isAborting { end(ending) }
        while !hasSteps {
            let hasFreeSlot = condition.isReady && openTurn == nil && errands.hasFreeSlot
            gate.noteHindrance(!hasFreeSlot || awaited != nil, at: now)
            let moment = Moment(
                now: now, orders: gate.orders, isOutputReady: condition.isReady, hasFreeSlot: hasFreeSlot,
                isAwaitingAnswer: condition.isSlow || gate.store?.isAboutToKnow == true, awaitedPosition: awaited,
                isCongested: isCongested || awaited != nil)
            agenda.wait = Wait()
            do {
                if try advance(in: moment, output: condition) == .idle, !hasSteps { return .wait(agenda.wait) }
            } catch {
                cutInput(because: error)
            }
        }
        return backlog.hasSteps ? backlog.takeStep() : agenda.takeStep()
    }

    private var hasSteps: Bool { agenda.hasSteps || backlog.hasSteps }

    private var nextReading: Time? { gate.tempo.nextReading.flatMap { lifecycle.phase == .over ? nil : $0 } }
    /// The end of a ramp also ends the retries that are left after the input.
    private var stopTime: Time? { gate.tempo.stopTime.flatMap { lifecycle.allowsRetries ? $0 : nil } }

    /// Does the most urgent thing that the phase of the run allows.
    private mutating func advance(in moment: Moment, output condition: OutputCondition) throws(Failure) -> Activity {
        let now = moment.now
        if let time = nextReading, time <= now {
            agenda.add(.readClock)
            return .acted
        }
        if let time = stopTime, time <= now {
            end(.stopped)
            return .acted
        }
        defer {
            agenda.wait.wake(at: nextReading)
            agenda.wait.wake(at: stopTime)
        }
        switch lifecycle.phase {
        case .reading, .draining:
            return try flow(in: moment)
        case .closing where isDelivering || !moment.isOutputReady:
            guard case .idle(let ending) = try release(in: moment) else { return .acted }
            return giveUp(for: ending, in: moment)
        case .closing(let ending, _):
            if leaveRest(withMarks: true, in: moment) == .idle { lifecycle.beginLingering(ending) }
        case .grace(_, let deadline) where now < deadline && (isDelivering || condition == .stalled):
            agenda.wait.wake(at: deadline)
            return .idle
        case .grace(let ending, _):
            agenda.add(lifecycle.abort(for: ending))
        case .aborting(let ending):
            guard !isDelivering else { return .idle }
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
        if let last = parcels.last {
            gate.noteRead(size: parcels.size, lastPosition: last.positions.upperBound - 1, at: now)
        }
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
        let isInputOver = lifecycle.phase != .reading
        var reasonToEnd: Ending?
        repeat {
            try backlog.prepare(isInputOver: isInputOver, gate: gate, in: moment)
            if hasSteps { return .acted }
            if isInputOver, backlog.isEmpty {
                lifecycle.noteDrained()
                return .acted
            }
            agenda.wait = Wait()
            guard case .idle(let reason) = try release(in: moment) else { return .acted }
            reasonToEnd = reason
        } while try backlog.admit(gate: gate, in: moment) && !hasSteps
        guard !hasSteps, markIdleLane(in: moment) == .idle, giveUp(for: reasonToEnd, in: moment) == .idle else {
            return .acted
        }
        backlog.notePeak()
        agenda.wait = backlog.wait.merged(with: agenda.wait)
        if !isInputOver, !lifecycle.isAskingForInput, !moment.isCongested, backlog.wantsInput(in: moment) {
            read(.more)
        }
        return .idle
    }

    private mutating func read(_ demand: Demand) {
        lifecycle.isAskingForInput = true
        agenda.add(.read(demand))
    }

    // MARK: It waits for its turn

    private enum ReleaseResult {
        case acted
        /// Nothing can go now. If a server keeps the next record back for too long, the run may end for this reason.
        case idle(reasonToEnd: Ending?)
    }

    /// Starts a release if the gate lets one go, and otherwise notes when one may.
    private mutating func release(in moment: Moment) throws(Failure) -> ReleaseResult {
        guard moment.isOutputReady else { return .idle(reasonToEnd: nil) }
        recheckStore(at: moment.now)
        guard let contender = nextContender(in: moment) else { return .idle(reasonToEnd: nil) }
        guard refuseIfImpossible(contender, in: moment) == .idle else { return .acted }
        switch gate.answer(to: contender, under: backlog.lanes[contender.lane].schedule, at: moment.now) {
        case .at(let opening):
            return try approach(opening, for: contender, in: moment)
        case .never(.pause):
            return .idle(reasonToEnd: nil)
        case .never(.server(let reason)):
            return .idle(reasonToEnd: .refused(reason: reason))
        case .never(.limit(let limit, let isPerKey)):
            let size = "record \(contender.position) has \(contender.claim.cost.bytes.counting("byte"))"
            end(
                .failed(
                    Failure("\(size), more than \(isPerKey ? "--key-limit" : "--limit") \(limit.spelled) ever allows")))
            return .acted
        }
    }

    private mutating func approach(_ opening: Gate.Opening, for contender: Contender, in moment: Moment) throws(Failure)
        -> ReleaseResult
    {
        let bid = gate.store == nil ? nil : try bid(for: contender, at: opening.time, in: moment)
        switch gate.advice(on: opening, bidding: bid, at: moment.now) {
        case .go:
            try start(contender, at: max(opening.time, moment.now), in: moment)
            return .acted
        case .ask(let question): agenda.add(.ask(question))
        case .wait(let wakeTime): agenda.wait.wake(at: wakeTime)
        case .awaitAnswer: break
        }
        agenda.wait.expectRelease(at: opening.expected, because: opening.cause)
        agenda.wait.wake(at: gate.store?.recheckTime)
        guard !hasSteps else { return .acted }
        return .idle(
            reasonToEnd: opening.heldUntil - moment.now > Self.longestHold ? .held(until: opening.heldUntil) : nil)
    }

    /// Forgets the keys that the store has refused, when it is time to ask for them again.
    private mutating func recheckStore(at now: Time) {
        guard let time = gate.store?.recheckTime, time <= now else { return }
        gate.changeStore { $0.forgetRefusedKeys() }
        backlog.lanes.forgetRefusalsByStore()
        errands.reorder()
    }

    /// The order is: records that match --pass, then retries, then the rest. One that is not due yet holds nothing up.
    private mutating func nextContender(in moment: Moment) -> Contender? {
        let retry =
            errands.isEmpty ? nil : errands.nextRetry(among: backlog.lanes, isOpen: lifecycle.isOpen, in: moment)
        guard lifecycle.isOpen, moment.hasFreeSlot else { return retry }
        let next = gate.choose(retry, over: backlog.nextWaiting(in: moment), at: moment.now)
        guard let lane = backlog.lanes.nextPassing else { return next }
        return gate.choose(backlog.lanes.passingContender(in: lane), over: next, at: moment.now)
    }

    /// Fails a record that the output could never take, so that no turn is waited for on its account.
    private mutating func refuseIfImpossible(_ contender: Contender, in moment: Moment) -> Activity {
        guard check.isNeeded, contender.kind == .waiting, moment.orders.allows(contender),
            !check.hasAccepted(recordAt: contender.position),
            let failure = check.failure(of: backlog.lanes[contender.lane].queue.first),
            let record = backlog.buffer.remove(within: .oneRecord, from: contender.lane)
        else { return .idle }
        refuse([RecordCheck.Refusal(record: record, failure: failure)], among: [], at: moment.now)
        return .acted
    }

    /// What to ask the store for, for a contender that this process's own rules allow at `time`.
    private mutating func bid(for contender: Contender, at time: Time, in moment: Moment) throws(Failure) -> StoreBid {
        let lane = contender.lane
        var cost = contender.claim.cost
        guard gate.settings.isWeighed else {
            return StoreBid(key: backlog.lanes.key(of: lane), cost: cost, least: .least)
        }
        // A store that counts bytes or units has to be asked for those of the whole batch.
        if contender.kind == .waiting, let batch = gate.settings.portions.batch {
            if time <= moment.now + StoreTurn.longestLead {
                try backlog.gather(batch, in: lane, in: moment)
            }
            let room = gate.roomInOneTurn(
                for: contender, under: backlog.lanes[lane].schedule, at: max(time, moment.now))
            cost = backlog.lanes[lane].queue.cost(within: room.raised(to: cost)).capped(by: .oneRecord)
        }
        return StoreBid(key: backlog.lanes.key(of: lane), cost: cost, least: contender.claim.cost)
    }

    private mutating func take(_ answer: StoreAnswer, at now: Time) throws(Failure) {
        let lane = (gate.store?.bid?.key ?? []).withUnsafeBytes { backlog.lanes.lane(for: $0) }
        gate.changeStore { $0.take(answer) }
        switch answer {
        case .granted: return
        case .failed(let failure): return end(.failed(failure))
        case .refused, .unreachable: break
        case .keyRefused(let nextTurn, let heldUntil):
            guard let lane else { return }
            let isNew = backlog.lanes[lane].schedule.restraint?.storeRefusal == nil
            gate.changeStore {
                $0.noteRefusedKey(isNew: isNew, heldUntil: heldUntil, among: backlog.lanes.count, at: now)
            }
            backlog.lanes.changeSchedule(of: lane) { $0.note(.init(nextTurn: nextTurn, heldUntil: heldUntil)) }
        }
        if let lane, lifecycle.isOpen { try backlog.disallow(lane, at: now) }
    }

    // MARK: It is released

    private mutating func start(_ contender: Contender, at start: Time, in moment: Moment)
        throws(Failure)
    {
        if let mark = backlog.buffer.takeMark(before: contender.lane, at: moment.now) { return agenda.add(.mark(mark)) }
        var draft = gate.draft(for: contender, under: backlog.lanes[contender.lane].schedule, at: start)
        switch contender.kind {
        case .unmade:
            let room = draft.room(inShare: 0)
            read(.turn(records: room.records, bytes: room.bytes))
        case .retry(let errand):
            draft.shares[0].cost = errands[errand].parcels.cost
            let (release, effect) = errands.retry(errand, at: start, under: hold(of: draft.lane))
            apply(effect)
            open(draft, with: release)
        case .waiting, .passing:
            if draft.manner != .passing { backlog.noteProgress(of: draft, at: moment.now) }
            do {
                try backlog.fill(&draft, gate: gate, in: moment.advanced(to: start))
            } catch {
                // Even if the input fails meanwhile, the records that have been drafted go.
                send(draft)
                throw error
            }
            send(draft)
        }
    }

    /// Releases the records of a draft, apart from those that the output could never take.
    private mutating func send(_ draft: consuming Draft) {
        let refusals = check.removeRefused(from: &draft)
        let (parcels, start) = (draft.parcels, draft.start)
        defer { refuse(refusals, among: parcels, at: start) }
        guard !parcels.isEmpty else { return backlog.lanes.charge(draft, at: start) }
        lastNumber += 1
        let notes = backlog.buffer.takeNotes(from: draft.lane)
        guard gate.settings.runsCommands else {
            return open(
                draft, with: Release(number: lastNumber, parcels: parcels, start: start, attempt: 1, notes: notes))
        }
        let errand = Errand(number: lastNumber, of: draft, notes: notes)
        let (release, effect) = errands.start(errand, under: hold(of: draft.lane))
        apply(effect)
        open(draft, with: release)
    }

    private mutating func open(_ draft: consuming Draft, with release: consuming Release) {
        openTurn = OpenTurn(number: release.number, notes: release.notes, draft: draft)
        if settings.cutsTime { release.parcels = release.parcels.map(\.shown) }
        agenda.add(.release(release))
    }

    /// - Parameter accepted: The records of the latest release, if the refused records were drafted with them.
    private mutating func refuse(_ refusals: [RecordCheck.Refusal], among accepted: [Parcel], at now: Time) {
        if gate.settings.runsCommands { errands.count(accepted, of: lastNumber, refused: refusals) }
        for refusal in refusals {
            lastNumber += 1
            agenda.add(
                .settle(
                    Settlement(parcels: [refusal.record], fate: .failed(refusal.failure), release: (lastNumber, now, 0))
                ))
        }
        haltIfTooManyFailures()
    }

    /// Tells every rule of a turn, unless that has been done.
    /// - Parameter isCounted: Whether the turn also counts toward -n, which one that was cut short does not.
    private mutating func closeTurn(of number: Int, isCounted: Bool, at now: Time) {
        guard openTurn?.number == number, var draft = openTurn.take()?.draft else { return }
        let change = gate.charge(&draft, at: now)
        backlog.lanes.charge(draft, at: now)
        ruleLog.noteTurn(of: draft, in: backlog.lanes, overall: gate.overall, at: now)
        if let change { backlog.lanes.follow(change) }
        guard isCounted, let last = draft.parcels.indices.last else { return }
        backlog.noteProgress(of: draft, at: now)
        takenOffset = max(takenOffset, draft.parcels[last].offset + draft.parcels[last].size)
        gate.count(draft)
        if gate.turnsLeft == 0 { end(.countReached) }
    }

    // MARK: It has an outcome

    private mutating func take(_ outcome: Outcome, of number: Int, at now: Time) {
        if !gate.settings.runsCommands { settleWrite(as: outcome) }
        closeTurn(of: number, isCounted: !outcome.isCutShort, at: now)
        if let errand = errands.runningErrand(number) {
            var hold: Hold.Imposed?
            if case .attempted(let result, let wait) = outcome { hold = note(result, wait: wait, of: errand, at: now) }
            apply(errands.take(outcome, of: errand, after: hold, isInGrace: lifecycle.isInGrace, at: now))
        }
        if case .impossible(let failure) = outcome { end(.failed(failure)) }
        haltIfTooManyFailures()
        giveUpRetriesIfEnding()
    }

    /// A write is never tried again, so its outcome settles its records.
    private mutating func settleWrite(as outcome: Outcome) {
        guard let whole = openTurn?.settlement else { return }
        guard outcome.isCutShort else { return agenda.add(.settle(whole)) }
        let delivered = if case .cutShort(let count) = outcome { count } else { 0 }
        for part in whole.cutShort(after: delivered) { agenda.add(.settle(part)) }
    }

    /// Tells the lane's rules how an attempt has gone, and returns the wait that the attempt leads to.
    private mutating func note(_ result: AttemptResult, wait: Time?, of errand: ErrandID, at now: Time) -> Hold.Imposed?
    {
        let lane = errands[errand].lane
        let before = hold(of: lane)
        let (attempt, effect) = errands.report(result, wait: wait, of: errand, under: before, at: now)
        apply(effect)
        let backoff = Backoff(firstDelay: errands.rules.retryDelay, mayGiveUp: !lifecycle.isInputLive)
        let imposed = backlog.lanes.changeSchedule(of: lane) { $0.note(attempt, under: backoff, at: now) }
        if before?.lastingRefusal != nil, result == .succeeded { errands.reorder() }
        if let imposed { publish(imposed, on: lane, at: now) }
        return imposed
    }

    private mutating func apply(_ effect: Errands.Effect) {
        if effect.load != Load() { backlog.lanes.add(effect.load, to: effect.lane) }
        for settlement in effect.settlements { agenda.add(.settle(settlement)) }
    }

    private func hold(of lane: LaneID) -> Hold? {
        backlog.lanes[lane].schedule.isRestrained ? backlog.lanes[lane].schedule.restraint?.hold : nil
    }

    private mutating func publish(_ imposed: Hold.Imposed, on lane: LaneID, at now: Time) {
        guard let hold = hold(of: lane) else { return }
        let key = backlog.lanes.key(of: lane)
        ruleLog.note(hold, of: key)
        if gate.store != nil, imposed.length > .zero { agenda.add(.shareHold(imposed.length, key: key)) }
        guard let reason = imposed.reason else { return }
        let subject = key.map { "the key \($0.excerpt)" } ?? "all commands"
        agenda.add(.notice("\(reason); holding \(subject) for \((hold.until - now).rough)"))
    }

    // MARK: It is dropped

    private mutating func markIdleLane(in moment: Moment) -> Activity {
        guard backlog.buffer.writesMarks, moment.isOutputReady, !moment.orders.isPaused else { return .idle }
        guard let mark = backlog.buffer.takeIdleMark(opening: gate.opening, at: moment.now) else {
            agenda.wait.wake(at: backlog.buffer.nextMarkTime)
            return .idle
        }
        agenda.add(.mark(mark))
        return .acted
    }

    // MARK: The run ends

    private var isDelivering: Bool { openTurn != nil || !errands.isEmpty }
    private var endOfLingering: Time { min(settled, gate.tempo.stopTime ?? settled) }

    /// Takes an ending that comes from outside. Running commands may be given time first.
    private mutating func endAfterGrace(_ ending: Ending, at now: Time) {
        guard settings.grace > .zero, errands.runningCount > 0, lifecycle.allowsGrace(for: ending) else {
            return end(ending)
        }
        lifecycle.beginGrace(for: ending, until: now + settings.grace)
        giveUpRetriesIfEnding()
        let commands = errands.runningCount.counting("command")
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
        backlog.leaveInboxUnsent()
        agenda.add(.stopReading)
    }

    private mutating func haltIfTooManyFailures() {
        guard let length = errands.failuresToHaltAt, lifecycle.allowsRetries else { return }
        if errands.rules.haltsAfter != 1 {
            agenda.add(.notice("halting, because \(length) records in a row have failed"))
        }
        end(.halted)
    }

    private mutating func giveUpRetriesIfEnding() {
        guard !lifecycle.allowsRetries else { return }
        for effect in errands.giveUpRetries(isCutOff: lifecycle.isCutOff) { apply(effect) }
    }

    /// Ends a finite job that could do nothing but wait out a long hold.
    private mutating func giveUp(for ending: Ending?, in moment: Moment) -> Activity {
        guard let ending, errands.runningCount == 0, !lifecycle.isInputLive else { return .idle }
        let mayFindOtherKeys =
            lifecycle.phase == .reading && backlog.lanes.sole == nil && moment.awaitedPosition == nil
            && backlog.wantsInput(in: moment)
        guard !mayFindOtherKeys else { return .idle }
        end(ending)
        return .acted
    }

    /// Writes the last marks, and then settles the backlog as unsent. It is idle once nothing is left.
    private mutating func leaveRest(withMarks: Bool, in moment: Moment) -> Activity {
        if withMarks, moment.isOutputReady, let mark = backlog.buffer.takeFinalMark(at: moment.now) {
            agenda.add(.mark(mark))
            return .acted
        }
        backlog.leaveSomeUnsent()
        guard backlog.isEmpty else { return .acted }
        agenda.add(.stopReading)
        return .idle
    }

    // MARK: Steering and resuming

    /// - Parameter lastRead: The position of the last record that has been read.
    mutating func steer(_ order: Order, lastRead: Int, at now: Time) throws(Failure) {
        if order == .catchUp, !lifecycle.isInputLive {
            throw .usage(
                "the l key works only on live input, such as an open pipe or a followed file; nothing was dropped")
        }
        follow(try gate.obey(order, lastRead: lastRead, at: now))
        switch order {
        case .speed(let doublings): backlog.changeReplaySpeed(doublings: doublings, at: now)
        case .catchUp: backlog.dropAllWaiting(at: now)
        case .stop: end(.stopped)
        case .set, .pause, .resume, .step, .flush: break
        }
        ruleLog.noteOrder()
        errands.reorder()
    }

    /// Passes a change of the pace on to all that wait under the old pace.
    private mutating func follow(_ change: Tempo.Change?) {
        guard let change else { return }
        if case .off(let end) = change, !settings.isDryRun { agenda.add(.tellOfTimeOff(until: end)) }
        backlog.lanes.follow(change)
        ruleLog.noteOrder()
        errands.reorder()
    }

    /// Goes on from an earlier run, and from now on notes each change for the next.
    mutating func resume(from earlier: SavedRules, at now: Time) {
        let (histories, isSamePace) = ruleLog.begin(after: earlier, under: backlog.lanes.rules)
        for (key, history) in histories {
            guard let lane = key?.withUnsafeBytes({ backlog.lanes.add(key: $0) }) ?? backlog.lanes.sole else {
                gate.resume(from: history)
                continue
            }
            backlog.lanes.changeSchedule(of: lane) { $0.resume(from: history, isSamePace: isSamePace) }
        }
        backlog.buffer.forgetKeys(at: now, toFit: 0)
    }

    mutating func takeChangedRules(at now: Time) -> RulesToSave {
        ruleLog.hasChanges ? ruleLog.takeChanges(under: backlog.lanes.rules, nextTurn: max(nextTurn, now)) : .nothing
    }

    /// - Parameter history: Calls `history(of:)`, when the result is gone through.
    mutating func takeWholeRules(at now: Time, history: @escaping (LaneID) -> (key: [UInt8]?, value: ScheduleHistory))
        -> RulesToSave
    {
        let lanes = backlog.lanes.all.filter {
            $0 == backlog.lanes.sole || backlog.lanes[$0].schedule.settled > now
                || backlog.lanes[$0].schedule.restraint?.adaptedRate != nil
        }
        return ruleLog.takeWhole(
            of: lanes, overall: gate.overall.history, under: backlog.lanes.rules, nextTurn: max(nextTurn, now),
            history: history)
    }

    func history(of lane: LaneID) -> (key: [UInt8]?, value: ScheduleHistory) {
        (backlog.lanes.key(of: lane), backlog.lanes[lane].schedule.history)
    }
}
