import Timing
import Units

// This file alone reads the plan for the pacer. It hands each part the settings that the part needs.

extension Pacer.Settings {
    init(_ plan: Plan) {
        self.init(
            grace: plan.commands?.grace ?? .zero, talliesDrops: plan.talliesDrops, lingers: plan.lingers,
            cutsTime: plan.replay?.cutsTime == true, isDryRun: plan.isDryRun)
    }
}

extension Backlog {
    init(_ plan: Plan, output: OutputLimits) {
        let times = plan.replay.map { LogTimes($0, keepsTexts: plan.isWatched) }
        let intake = Intake(labeller: plan.labels, times: times, comparesTexts: plan.dropsDuplicates)
        let admitting = Admitter.Settings(
            maxAge: plan.maxAge, batch: plan.batch, batchBoundaries: output.batchBoundaries,
            waitsToCollect: plan.waitsToCollect, runsCommands: plan.commands != nil,
            talliesDrops: plan.talliesDrops)
        self.init(
            arrivals: Arrivals(intake, arrivesWhenDue: plan.arrivesWhenDue), buffer: Buffer(plan),
            admitter: Admitter(admitting), readAhead: plan.readAhead)
    }
}

extension Buffer {
    init(_ plan: Plan) {
        // A batch is also full when the buffer is.
        let fullBatch = (plan.batch ?? .oneRecord).capped(
            by: Cost(records: plan.capacity.records, bytes: plan.capacity.bytes))
        let gathering = Gathering(
            debounce: plan.debounce, batching: plan.batchWait.map { ($0, fullBatch) },
            isMadeOnDemand: plan.isMadeOnDemand)
        let lanes = Lanes(
            rules: plan.dividedRules.lane, hasKeys: plan.hasKeys, gathering: gathering,
            errandsPerKey: plan.commands?.countPerKey, seed: plan.seed)
        var keeping = plan.debounce != nil && plan.batch == nil ? Keeping.latest : .all
        if plan.dropsDuplicates { keeping = .distinct }
        self.init(plan.capacity, keeping: keeping, overflowCause: plan.overflowCause, lanes: lanes)
    }
}

extension Gate {
    init(_ plan: Plan, output: OutputLimits, checksRecords: Bool, longestHeadStart: Time) {
        let marksEachKey = plan.hasKeys && plan.dropMarks != nil
        let isByTurn = plan.batch != nil || plan.commands != nil || plan.isShared || checksRecords || marksEachKey
        let settings = Settings(
            count: plan.count,
            portions: Portions(batch: plan.batch, copiesBytes: plan.copiesBytes, isByTurn: isByTurn, output: output),
            keyLimits: plan.keyLimits, runsCommands: plan.commands != nil, isWeighed: plan.isWeighed,
            longestHeadStart: longestHeadStart)
        let tempo = Tempo(
            Tempo.Settings(burst: plan.rules.burst, hasCosts: plan.labels.cost != nil, copiesBytes: plan.copiesBytes),
            pace: plan.rules.pace, ramp: plan.rules.ramp, timetable: plan.timetable)
        self.init(
            settings, overall: Schedule(plan.dividedRules.overall, seed: plan.seed), tempo: tempo,
            store: StoreTurn(plan))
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
