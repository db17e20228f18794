import Flow
import Messages
import Records
import Timing
import Units

/// Takes each record from the backlog, past the gate, to its outcome. It knows nothing of why a run ends.
///
/// Each part owns one concern. The conveyor calls the parts and passes their answers on, and this file follows a record
/// from top to bottom: it is read, waits for its turn, is released, and has an outcome.
struct Conveyor: ~Copyable {
    /// What has come of a look at the waiting records.
    enum Activity {
        /// Something has changed, so there may be steps to take, or reason to look again.
        case acted
        /// The input is over, and every record has had its first turn.
        case drained
        case waiting(NextInLine)
    }

    /// How things stand for the record that is next in line.
    enum NextInLine {
        /// No record is in line, or the output takes none now.
        case none
        case opening(Gate.Opening)
        case noTurn(Gate.ReasonForNoTurn)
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

    private(set) var backlog: Backlog
    private(set) var gate: Gate
    private(set) var errands: Errands
    private(set) var missed = MissedTurns()
    private(set) var notices: RefusalNotices
    private var check: RecordCheck
    private var ruleLog: RuleLog
    private let cutsTime: Bool
    private var openTurn: OpenTurn?
    /// The number of the latest release.
    private var lastNumber = 0
    /// The number of input bytes up to the end of the last record that has had its turn.
    private(set) var takenOffset = 0
    /// The pacer puts its own steps here too, so that all steps keep their order.
    var agenda = Agenda()

    init(_ plan: Plan, output: OutputLimits, longestHeadStart: Time) {
        backlog = Backlog(plan)
        check = RecordCheck(labeller: plan.labels, objection: output.objection)
        gate = Gate(plan, output: output, longestHeadStart: longestHeadStart)
        errands = Errands(plan.commands ?? CommandRules(), slots: output.slots)
        notices = RefusalNotices(hasWorkers: errands.rules.hasWorkers)
        ruleLog = RuleLog(plan)
        cutsTime = plan.replay?.cutsTime == true
    }

    var hasSteps: Bool { agenda.hasSteps || backlog.hasSteps }
    var isDelivering: Bool { openTurn != nil || !errands.isEmpty }

    /// There must be a step to take.
    mutating func takeStep() -> Step { backlog.hasSteps ? backlog.takeStep() : agenda.takeStep() }

    /// Takes note of how things stand behind the pacer, and describes the present moment.
    mutating func moment(at now: Time, before stage: Downstream, isOpen: Bool) -> Moment {
        let hasFreeSlot =
            stage.condition.isReady && stage.availability != .later && openTurn == nil && errands.hasFreeSlot
        gate.noteForcedIdleness(!hasFreeSlot || stage.awaitedPosition != nil, at: now)
        if gate.settings.runsCommands {
            if !isOpen { missed.close(among: backlog.lanes, before: gate, at: now) }
            let isOnlyCause = stage.condition.isReady && stage.awaitedPosition == nil && !gate.orders.isPaused
            missed.noteSlots(areBusy: !errands.hasFreeSlot && isOnlyCause, at: now)
        }
        agenda.wait = WakeUpPlan()
        return Moment(
            now: now, orders: gate.orders, isOpen: isOpen, isOutputReady: stage.condition.isReady,
            hasFreeSlot: hasFreeSlot, availability: stage.availability,
            isAwaitingAnswer: stage.condition.isSlow || gate.store?.isAboutToKnow == true,
            awaitedPosition: stage.awaitedPosition)
    }

    // MARK: A record is read

    mutating func receive(_ parcels: [Parcel], at now: Time) throws(Failure) {
        if let last = parcels.last {
            gate.noteRead(size: parcels.size, lastPosition: last.positions.upperBound - 1, at: now)
        }
        try backlog.receive(parcels)
    }

    mutating func noteFile(at position: Int) { backlog.noteFile(at: position) }
    mutating func noteEndOfInput() throws(Failure) { try backlog.noteEndOfInput() }

    /// Releases what may go, and otherwise lets records into the buffer.
    mutating func flow(isInputOver: Bool, in moment: Moment) throws(Failure) -> Activity {
        var activity: Activity
        repeat {
            try backlog.prepare(isInputOver: isInputOver, gate: gate, in: moment)
            if hasSteps { return .acted }
            if isInputOver, backlog.isEmpty { return .drained }
            agenda.wait = WakeUpPlan()
            activity = try release(in: moment)
            if case .acted = activity { return activity }
            if case .waiting(.noTurn(.limit)) = activity { return activity }
        } while try backlog.admit(gate: gate, in: moment) && !hasSteps
        guard !hasSteps, !markIdleLane(in: moment) else { return .acted }
        backlog.notePeak()
        agenda.wait = backlog.wait.merged(with: agenda.wait)
        guard case .waiting(.none) = activity, let time = backlog.timeOfRoomForKey, backlog.buffer.isEmpty,
            !moment.orders.isPaused
        else { return activity }
        return .waiting(.opening(Gate.Opening(time: time, handOver: time, expected: time, cause: .roomForKey)))
    }

    // MARK: It waits for its turn

    /// Starts a release if the gate lets one go, and otherwise notes when one may.
    mutating func release(in moment: Moment) throws(Failure) -> Activity {
        guard moment.isOutputReady, moment.availability != .later else { return .waiting(.none) }
        recheckStore(at: moment.now)
        guard let contender = nextContender(in: moment) else {
            // While the timetable is off, a replay or a buffer without room leaves its records in the inbox.
            let isBlocked = moment.orders.isOff && moment.isOpen && !backlog.inbox.isEmpty
            return .waiting(isBlocked ? gate.endOfTimeOff.map(NextInLine.opening) ?? .none : .none)
        }
        guard !rejectIfImpossible(contender, in: moment) else { return .acted }
        switch gate.answer(to: contender, under: backlog.lanes[contender.lane].schedule, at: moment.now) {
        case .at(let opening): return try approach(opening, for: contender, in: moment)
        case .never(let reason): return .waiting(.noTurn(reason))
        }
    }

    private mutating func approach(_ opening: Gate.Opening, for contender: Contender, in moment: Moment) throws(Failure)
        -> Activity
    {
        // No turn is taken, here or from a store, before the output has somebody to use the turn.
        let isAvailable = moment.availability == .now
        let bid = gate.store == nil || !isAvailable ? nil : try bid(for: contender, at: opening.time, in: moment)
        switch gate.advice(on: opening, bidding: bid, at: moment.now) {
        case .go where !isAvailable: agenda.add(.prepareOutput)
        case .go:
            try start(contender, at: max(opening.time, moment.now), in: moment)
            return .acted
        case .ask(let question): agenda.add(.ask(question))
        case .wait(let wakeTime): agenda.wait.wake(at: wakeTime)
        case .awaitAnswer: break
        }
        agenda.wait.isRecordDue = opening.handOver <= moment.now
        agenda.wait.expectRelease(at: opening.expected, because: opening.cause)
        agenda.wait.wake(at: gate.store?.recheckTime)
        guard !hasSteps else { return .acted }
        return .waiting(.opening(opening))
    }

    /// Forgets the keys that the store has denied, when it is time to ask for them again.
    private mutating func recheckStore(at now: Time) {
        guard let time = gate.store?.recheckTime, time <= now else { return }
        gate.changeStore { $0.forgetDeniedKeys() }
        backlog.lanes.forgetDenialsByStore()
    }

    /// The order is: records that match --pass, then retries, then the rest. One that is not due yet holds nothing up.
    private mutating func nextContender(in moment: Moment) -> Contender? {
        let retry = errands.isEmpty ? nil : nextRetry(in: moment)
        guard moment.isOpen, moment.hasFreeSlot else { return retry }
        let next = gate.choose(retry, over: backlog.nextWaiting(in: moment), at: moment.now)
        guard let lane = backlog.lanes.nextPassing else { return next }
        return gate.choose(backlog.lanes.passingContender(in: lane), over: next, at: moment.now)
    }

    private mutating func nextRetry(in moment: Moment) -> Contender? {
        let loosened = backlog.lanes.takeLoosened()
        return errands.nextRetry(among: backlog.lanes, loosened: loosened, in: moment)
    }

    /// Fails a record that the output could never take, so that no turn is waited for on its account.
    /// - Returns: Whether the contender was such a record.
    private mutating func rejectIfImpossible(_ contender: Contender, in moment: Moment) -> Bool {
        guard check.isNeeded, contender.kind == .waiting, moment.orders.allows(contender),
            !check.hasAccepted(recordAt: contender.position),
            let failure = check.failure(of: backlog.lanes[contender.lane].queue.first),
            let record = backlog.buffer.remove(within: .oneRecord, from: contender.lane)
        else { return false }
        reject([RecordCheck.Rejection(record: record, failure: failure)], among: [], at: moment.now)
        return true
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
            cost = backlog.lanes[lane].queue.cost(within: room.capped(by: gate.store?.room ?? room).raised(to: cost))
                .capped(by: .oneRecord)
        }
        return StoreBid(key: backlog.lanes.key(of: lane), cost: cost, least: contender.claim.cost)
    }

    /// - Parameter isOpen: Whether records may still have a first turn.
    mutating func take(_ answer: StoreAnswer, isOpen: Bool, at now: Time) throws(Failure) {
        let lane = (gate.store?.bid?.key ?? []).withUnsafeBytes { backlog.lanes.lane(for: $0) }
        gate.changeStore { $0.take(answer) }
        switch answer {
        case .granted, .tooLarge, .failed: return
        case .denied, .unreachable: break
        case .keyDenied(let nextTurn, let heldUntil):
            guard let lane else { return }
            let isNew = backlog.lanes[lane].schedule.imposedRules?.storeDenial == nil
            gate.changeStore {
                $0.noteDeniedKey(isNew: isNew, heldUntil: heldUntil, among: backlog.lanes.count, at: now)
            }
            backlog.lanes.changeSchedule(of: lane) { $0.note(.init(nextTurn: nextTurn, heldUntil: heldUntil)) }
        }
        if let lane, isOpen { try backlog.disallow(lane, at: now) }
    }

    // MARK: It is released

    private mutating func start(_ contender: Contender, at start: Time, in moment: Moment)
        throws(Failure)
    {
        if let mark = backlog.buffer.takeMark(before: contender.lane, at: moment.now) { return agenda.add(.mark(mark)) }
        // A tick comes here twice: before it is made, and afterwards.
        if gate.settings.runsCommands, contender.manner == .paced, contender.kind != .unmade {
            missed.noteTurn(of: contender.lane, among: backlog.lanes, before: gate, at: moment.now)
        }
        var draft = gate.draft(for: contender, under: backlog.lanes[contender.lane].schedule, at: start)
        switch contender.kind {
        case .unmade:
            let (room, units) = (draft.room(inShare: 0), contender.claim.cost.units)
            let records = units > 0 ? min(room.records, room.units / units) : room.records
            agenda.add(.read(.turn(records: records, bytes: room.bytes)))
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
        let rejections = check.removeRejected(from: &draft) { key in
            backlog.lanes.lane(for: key).flatMap { backlog.lanes[$0].indexInDraft }.map(Int.init) ?? 0
        }
        let (parcels, start) = (draft.parcels, draft.start)
        defer { reject(rejections, among: parcels, at: start) }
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
        ruleLog.noteComingTurn(of: draft, in: backlog.lanes, overall: gate.overall)
        openTurn = OpenTurn(number: release.number, notes: release.notes, draft: draft)
        if cutsTime { release.parcels = release.parcels.map(\.shown) }
        agenda.add(.release(release))
    }

    /// - Parameter accepted: The records of the latest release, if the rejected records were drafted with them.
    private mutating func reject(_ rejections: [RecordCheck.Rejection], among accepted: [Parcel], at now: Time) {
        if gate.settings.runsCommands { errands.count(accepted, of: lastNumber, rejected: rejections) }
        for rejection in rejections {
            lastNumber += 1
            agenda.add(
                .settle(
                    Settlement(
                        parcels: [rejection.record], fate: .failed(rejection.failure), release: (lastNumber, now, 0))
                ))
        }
    }

    /// Tells every rule of a turn, unless that has been done.
    /// - Parameter isCounted: Whether the turn also counts toward -n, which one that was cut short does not.
    mutating func closeTurn(of number: Int, isCounted: Bool, at now: Time) {
        guard openTurn?.number == number, var draft = openTurn.take()?.draft else { return }
        let change = gate.charge(&draft, at: now)
        backlog.lanes.charge(draft, at: now)
        errands.noteCharge(of: number, at: now)
        backlog.lanes.noteOpenAttempts(in: draft.lane, at: now)
        ruleLog.noteTurn(of: draft, in: backlog.lanes, overall: gate.overall, at: now)
        if let change { backlog.lanes.follow(change) }
        guard isCounted, let last = draft.parcels.indices.last else { return }
        backlog.noteProgress(of: draft, at: now)
        takenOffset = max(takenOffset, draft.parcels[last].offset + draft.parcels[last].size)
        gate.count(draft)
    }

    // MARK: It has an outcome

    mutating func take(_ outcome: Outcome, of number: Int, during lifecycle: Lifecycle, at now: Time) {
        if !gate.settings.runsCommands { settleWrite(as: outcome) }
        closeTurn(of: number, isCounted: !outcome.isCutShort, at: now)
        if let errand = errands.runningErrand(number) {
            var hold: Hold.Imposed?
            if let cost = outcome.trueCost { correct(errand, to: cost.replacing(errands[errand].turnCost)) }
            if errands.rules.restsAfterAttempts { beginRest(after: errand, at: now) }
            if case .attempted(let result, let wait, _) = outcome {
                hold = note(result, wait: wait, of: errand, mayGiveUp: !lifecycle.isInputLive, at: now)
            }
            let lane = errands[errand].lane
            apply(errands.take(outcome, of: errand, after: hold, isInGrace: lifecycle.isInGrace, at: now))
            backlog.lanes.noteOpenAttempts(in: lane, at: now)
        }
    }

    /// Tells of the records that keep failing, if that is due.
    mutating func remindOfRetries(at now: Time) {
        guard errands.reminder.time ?? .never <= now else { return }
        for notice in errands.reminder.takeNotices(at: now) { agenda.add(.notice(notice)) }
    }

    /// Settles the errands that wait for a further attempt.
    /// - Parameter isCutOff: Whether the run ends for a reason that says nothing about their records.
    mutating func giveUpRetries(isCutOff: Bool) {
        for effect in errands.giveUpRetries(isCutOff: isCutOff) { apply(effect) }
    }

    /// A write is never tried again, so its outcome settles its records.
    private mutating func settleWrite(as outcome: Outcome) {
        guard let whole = openTurn?.settlement else { return }
        guard outcome.isCutShort else { return agenda.add(.settle(whole)) }
        let delivered = if case .cutShort(let count) = outcome { count } else { 0 }
        for part in whole.cutShort(after: delivered) { agenda.add(.settle(part)) }
    }

    /// Puts the true cost of an attempt in the place of its estimate. What waits may then go sooner.
    private mutating func correct(_ errand: ErrandID, to cost: Cost) {
        let (lane, correction) = (errands[errand].lane, errands.correct(errand, to: cost))
        gate.correct(correction)
        guard correction.change != .nothing else { return }
        backlog.lanes.changeSchedule(of: lane) { schedule in
            schedule.correct(correction)
            if schedule.imposedRules?.storeDenial != nil { schedule.note(nil) }
        }
        ruleLog.note(correction, in: lane, of: backlog.lanes, overall: gate.overall)
    }

    private mutating func beginRest(after errand: ErrandID, at now: Time) {
        let (lane, began) = (errands[errand].lane, errands[errand].attemptCharged)
        backlog.lanes.changeSchedule(of: lane, mayLoosen: false) { $0.beginRest(afterAttemptDuring: began..<now) }
        // A correction without a change saves only when the burst is now refilled.
        ruleLog.note(Correction(turn: began, change: .nothing), in: lane, of: backlog.lanes, overall: gate.overall)
    }

    /// Tells the lane's rules how an attempt has gone, and returns the wait that the attempt leads to.
    private mutating func note(_ result: AttemptResult, wait: Time?, of errand: ErrandID, mayGiveUp: Bool, at now: Time)
        -> Hold.Imposed?
    {
        let lane = errands[errand].lane
        var (attempt, effect) = errands.report(result, wait: wait, of: errand, under: hold(of: lane), at: now)
        apply(effect)
        attempt.othersOpen = Int(backlog.lanes[lane].load.running) - 1
        let backoff = Backoff(firstDelay: errands.rules.retryDelay, mayGiveUp: mayGiveUp)
        let imposed = backlog.lanes.changeSchedule(of: lane) { $0.note(attempt, under: backoff, at: now) }
        if let imposed { publish(imposed, on: lane, at: now) }
        return imposed
    }

    private mutating func apply(_ effect: Errands.Effect) {
        if effect.load != Load() { backlog.lanes.add(effect.load, to: effect.lane) }
        for settlement in effect.settlements { agenda.add(.settle(settlement)) }
    }

    private func hold(of lane: LaneID) -> Hold? {
        backlog.lanes[lane].schedule.hasImposedRules ? backlog.lanes[lane].schedule.imposedRules?.hold : nil
    }

    private mutating func publish(_ imposed: Hold.Imposed, on lane: LaneID, at now: Time) {
        guard let imposedRules = backlog.lanes[lane].schedule.imposedRules else { return }
        let key = backlog.lanes.key(of: lane)
        ruleLog.note(imposedRules.hold, of: key)
        if gate.store != nil, imposed.length > .zero { agenda.add(.shareHold(imposed.length, key: key)) }
        let ofHold = notices.notice(of: imposed, lasting: imposedRules.hold.until - now, on: key)
        for case let message? in [ofHold, notices.notice(ofJobs: imposedRules.adaptedJobs, on: key)] {
            agenda.add(.notice(message))
        }
    }

    // MARK: It gets no turn

    /// - Returns: Whether there was a mark to write.
    private mutating func markIdleLane(in moment: Moment) -> Bool {
        guard backlog.buffer.writesMarks, moment.isOutputReady, !moment.orders.isPaused else { return false }
        guard let mark = backlog.buffer.takeIdleMark(opening: gate.opening, at: moment.now) else {
            agenda.wait.wake(at: backlog.buffer.nextMarkTime)
            return false
        }
        agenda.add(.mark(mark))
        return true
    }

    mutating func leaveInboxUnsent() { backlog.leaveInboxUnsent() }

    /// Writes the last marks, and then settles the backlog as unsent, a part at each call.
    /// - Returns: Whether nothing is left.
    mutating func leaveRest(withMarks: Bool, in moment: Moment) -> Bool {
        if withMarks, moment.isOutputReady, let mark = backlog.buffer.takeFinalMark(at: moment.now) {
            agenda.add(.mark(mark))
            return false
        }
        backlog.leaveSomeUnsent()
        return backlog.isEmpty
    }

    // MARK: The rules change

    /// - Parameter lastRead: The position of the last record that has been read.
    mutating func obey(_ order: Order, lastRead: Int, at now: Time) throws(Failure) {
        follow(try gate.obey(order, lastRead: lastRead, at: now))
        switch order {
        case .jobs(let count): try setJobs(count, at: now)
        case .clearHolds: clearHolds(at: now)
        case .speed(let doublings): backlog.changeReplaySpeed(doublings: doublings, at: now)
        case .catchUp: backlog.dropAllWaiting(at: now)
        case .set, .pause, .resume, .step, .flush, .stop: break
        }
        ruleLog.noteOrder()
    }

    private mutating func setJobs(_ count: Int, at now: Time) throws(Failure) {
        guard gate.settings.runsCommands else { throw .usage("jobs works only for a run with -x") }
        guard count == 1 || !errands.rules.restsAfterAttempts || backlog.lanes.sole == nil else {
            throw .usage("--lockstep runs one command at a time for each key, and this run has no keys")
        }
        try errands.setCount(count)
        missed.totalAtChangeOfJobs = missed.total(among: backlog.lanes, before: gate, at: now)
    }

    private mutating func clearHolds(at now: Time) {
        for (lane, hold) in backlog.lanes.clearHolds(at: now) { ruleLog.note(hold, of: backlog.lanes.key(of: lane)) }
    }

    mutating func note(_ clock: ClockReading, at now: Time) {
        follow(gate.note(clock, at: now))
        guard gate.noteOrigin(in: clock, at: now) else { return }
        backlog.lanes.setClock(origin: clock.origin, at: now)
    }

    /// Passes a change of the pace on to all that wait under the old pace.
    private mutating func follow(_ change: Tempo.Change?) {
        guard let change else { return }
        if case .off(let end) = change { agenda.add(.tellOfTimeOff(until: end)) }
        backlog.lanes.follow(change)
        ruleLog.noteOrder()
    }

    /// Goes on from an earlier run, and from now on notes each change for the next.
    mutating func resume(from earlier: SavedRules, at now: Time) {
        let (histories, isSamePace) = ruleLog.begin(after: earlier, under: backlog.lanes.rules, at: now)
        for (key, history) in histories {
            guard let lane = key?.withUnsafeBytes({ backlog.lanes.add(key: $0) }) ?? backlog.lanes.sole else {
                gate.resume(from: history, at: now)
                continue
            }
            backlog.lanes.changeSchedule(of: lane) { $0.resume(from: history, isSamePace: isSamePace, at: now) }
        }
        backlog.buffer.forgetKeys(at: now, toFit: 0)
    }

    var hasUrgentRulesToSave: Bool { ruleLog.hasUrgentChanges }

    mutating func takeChangedRules(at now: Time) -> RulesToSave {
        ruleLog.hasChanges ? ruleLog.takeChanges(under: backlog.lanes.rules, nextTurn: max(nextTurn, now)) : .nothing
    }

    /// - Parameter history: Calls `history(of:)`, when the result is gone through.
    mutating func takeWholeRules(at now: Time, history: @escaping (LaneID) -> (key: [UInt8]?, value: ScheduleHistory))
        -> RulesToSave
    {
        let lanes = backlog.lanes.all.filter {
            $0 == backlog.lanes.sole || backlog.lanes[$0].schedule.freshAgain > now
                || backlog.lanes[$0].schedule.imposedRules?.adaptedRate != nil
        }
        return ruleLog.takeWhole(
            of: lanes, overall: gate.overall.history, under: backlog.lanes.rules, nextTurn: max(nextTurn, now),
            keyOfLane: { backlog.lanes.key(of: $0) }, at: now, history: history)
    }

    func history(of lane: LaneID) -> (key: [UInt8]?, value: ScheduleHistory) {
        (backlog.lanes.key(of: lane), backlog.lanes[lane].schedule.history)
    }

    /// When the rules allow another turn, apart from any hold: for the key that is next or, if none waits, for a new key.
    private var nextTurn: Time {
        let lane = backlog.lanes.sole ?? backlog.lanes.next
        let ofLane = lane.map { backlog.lanes[$0].schedule.openingUnderOwnRules } ?? .distantPast
        return max(gate.overall.openingUnderOwnRules, ofLane, gate.tempo.offUntil ?? .distantPast)
    }

    /// When another run could start without breaking the rules.
    var freshAgain: Time {
        backlog.lanes.all.reduce(gate.overall.freshAgain) { max($0, backlog.lanes[$1].schedule.freshAgain) }
    }
}
