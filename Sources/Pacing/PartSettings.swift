import Timing
import Units

// This file alone reads the plan for the pacer. It hands each part the settings that the part needs.

extension Pacer.Settings {
    init(_ plan: Plan) {
        self.init(grace: plan.commands?.grace ?? .zero, lingers: plan.lingers, reorders: plan.reorders)
    }
}

extension Backlog {
    init(_ plan: Plan) {
        let settings = Settings(
            maxAge: plan.maxAge, overflowCause: plan.samples ? .sampling : .overflow,
            waitsToCollect: plan.waitsToCollect,
            readAhead: plan.readAhead,
            isPlainQueue: plan.isPlainQueue)
        let inbox = Inbox(
            labeller: plan.labels, times: plan.replay.map { LogTimes($0, keepsTexts: plan.isWatched) },
            arrivesWhenDue: plan.arrivesWhenDue, comparesTexts: plan.dropsDuplicates)
        self.init(settings, inbox: inbox, buffer: Buffer(plan))
    }
}

extension Buffer {
    init(_ plan: Plan) {
        // A batch is also full when the buffer is.
        let fullBatch = (plan.batch ?? .oneRecord).capped(
            by: Cost(records: plan.capacity.records, bytes: plan.capacity.bytes))
        let readiness = Readiness(
            debounce: plan.debounce, batching: plan.batchWait.map { ($0, fullBatch) },
            isMadeOnDemand: plan.isMadeOnDemand, unitsOfTick: plan.labels.fixedCost ?? 0)
        let lanes = Lanes(
            rules: plan.dividedRules.lane, hasKeys: plan.hasKeys, readiness: readiness,
            errandsPerKey: plan.commands?.countPerKey, seed: plan.seed)
        var keeping = plan.debounce != nil && plan.batch == nil ? Keeping.latest : .all
        if plan.dropsDuplicates { keeping = .distinct }
        let marks =
            plan.dropMarks != nil || plan.commands != nil
            ? DropMarks(style: plan.dropMarks, hasKeys: plan.hasKeys) : nil
        self.init(plan.capacity, keeping: keeping, marks: marks, lanes: lanes)
    }
}

extension Gate {
    init(_ plan: Plan, output: OutputLimits, longestHeadStart: Time) {
        let marksEachKey = plan.hasKeys && plan.dropMarks != nil
        let isByTurn = plan.batch != nil || plan.commands != nil || plan.isShared || marksEachKey
        let settings = Settings(
            count: plan.count,
            portions: Portions(batch: plan.batch, copiesBytes: plan.copiesBytes, isByTurn: isByTurn, output: output),
            hasKeyLimits: !plan.keyLimits.isEmpty, runsCommands: plan.commands != nil,
            isLockstep: output.waitsForReader || plan.commands?.restsAfterAttempts == true,
            hasLimits: !(plan.rules.limits + plan.keyLimits).isEmpty, isWeighed: plan.isWeighed,
            longestHeadStart: longestHeadStart)
        let tempo = Tempo(
            Tempo.Settings(burst: plan.rules.burst, hasCosts: plan.labels.hasCosts, copiesBytes: plan.copiesBytes),
            pace: plan.rules.pace, ramp: plan.rules.ramp, timetable: plan.timetable)
        self.init(
            settings, overall: Schedule(plan.dividedRules.overall, seed: plan.seed), tempo: tempo,
            store: StoreTurn(plan), clockWatch: plan.followsCalendar ? ClockWatch(origin: plan.rules.clockOrigin) : nil)
    }
}

extension RuleLog {
    init(_ plan: Plan) {
        let named = [(plan.rules.limits, false), (plan.keyLimits, true)].flatMap { limits, isPerKey in
            limits.map { KeptLimit(counter: $0.counter, isPerKey: isPerKey) }
        }
        self.init(hasKeys: plan.hasKeys, sharedName: plan.sharedName ?? plan.forecastName, limits: named)
    }
}

extension StoreTurn {
    init?(_ plan: Plan) {
        guard plan.isShared else { return nil }
        // A record that may not wait could not use a turn that lies ahead, and one key's turn would hold up the others.
        let mayWait = plan.capacity.records > 0 || plan.capacity.overflow == .block
        self.init(lead: mayWait && !plan.hasKeys ? Self.longestLead : .zero, queues: mayWait)
    }
}
