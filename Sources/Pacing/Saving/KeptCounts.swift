import Records
import Timing
import Units

/// Counts turns for the limits that a state has to remember, and that the rules of this run do not count for it.
///
/// Such a limit was named by an earlier run, or has turns from --share among its own. Its count is what was last saved of
/// it, followed by a list of all later turns. Older turns are merged, which can only make them look later.
struct KeptCounts {
    private static let mostKeys = 100_000
    /// Into how many parts a period is divided for merging, for all records and for one key.
    private static let cells = (overall: 1000, perKey: 100)

    /// The limits that this run names, and those that it keeps for others.
    private(set) var limits: [KeptLimit]
    /// Whether the limits that this run names are counted here too. A rule adds all turns up, and so could not tell a
    /// later run under which name they were shared.
    let countsNamedLimits: Bool
    private(set) var histories: [[UInt8]?: ScheduleHistory] = [:]
    private var turnsBeforeTidying = 0

    init(after earlier: SavedRules, naming named: [KeptLimit], isShared: Bool, at now: Time) {
        limits = named + earlier.limits.filter { !named.contains(where: $0.isSame) }
        let start = now - (limits.map(\.counter.reach).max() ?? .zero)
        countsNamedLimits =
            isShared
            || earlier.histories.values.contains { $0.turns.contains { $0.sharedName != nil && $0.ended > start } }
        for (key, history) in earlier.histories where isCounting(perKey: key != nil) {
            histories[key, default: ScheduleHistory()].turns = history.turns
            histories[key]?.usages = history.usages
        }
        tidy(at: now)
    }

    func isCounting(perKey: Bool) -> Bool { limits.contains { isCounted($0, perKey: perKey) } }

    private func isCounted(_ limit: KeptLimit, perKey: Bool) -> Bool {
        limit.isPerKey == perKey && (limit.expiry != nil || countsNamedLimits)
    }

    mutating func add(_ turn: ScheduleHistory.Turn, for key: [UInt8]?) {
        guard isCounting(perKey: key != nil) else { return }
        if key == nil || histories.count < Self.mostKeys || histories[key] != nil {
            histories[key, default: ScheduleHistory()].turns.append(turn)
        }
        turnsBeforeTidying -= 1
        if turnsBeforeTidying < 0 { tidy(at: turn.ended) }
    }

    mutating func apply(_ correction: Correction, for key: [UInt8]?) {
        guard let turns = histories[key]?.turns,
            case let index = turns.countOfLeading(where: { $0.ended < correction.turn }),
            index < turns.count
        else { return }
        histories[key]?.turns[index].cost = correction.applied(to: turns[index].cost)
    }

    /// What is to be saved for a key: all that is kept here, with what the key's own schedule remembers.
    func merged(with own: ScheduleHistory, for key: [UInt8]?) -> ScheduleHistory {
        var history = own
        if countsNamedLimits { history.usages = [] }
        guard !histories.isEmpty, let kept = histories[key] else { return history }
        history.turns = kept.turns
        if let last = history.turns.indices.last {
            history.turns[last].burstRefilled = own.turns.last?.burstRefilled ?? history.turns[last].ended
        }
        for index in history.usages.indices { history.usages[index].turnsCounted = kept.turns.count }
        history.usages += kept.usages
        return history
    }

    /// Forgets what no limit can count any more, and merges turns that lie close together.
    mutating func tidy(at now: Time) {
        limits.removeAll { $0.expiry ?? .never <= now }
        let counters = [false, true].map { perKey in limits.filter { isCounted($0, perKey: perKey) }.map(\.counter) }
        turnsBeforeTidying = 4096
        for key in Array(histories.keys) {
            guard var history = histories.removeValue(forKey: key), case let counters = counters[key == nil ? 0 : 1],
                let reach = counters.map(\.reach).max()
            else { continue }
            history.usages.removeAll {
                !counters.contains($0.counter) || $0.times.last ?? .distantPast <= now - $0.counter.reach
            }
            guard !history.usages.isEmpty || history.turns.last?.ended ?? .distantPast > now - reach else { continue }
            history.mergeTurns(toward: counters, cells: key == nil ? Self.cells.overall : Self.cells.perKey, at: now)
            turnsBeforeTidying += history.turns.count
            histories[key] = history
        }
    }
}

extension ScheduleHistory {
    /// Each turn is known as exactly as the shortest counter needs that still counts it. The latest turn stays as it is,
    /// because the pace goes on from it.
    fileprivate mutating func mergeTurns(toward counters: [Counter], cells: Int, at now: Time) {
        let reaches = counters.map(\.reach).sorted()
        var merged: [(turn: Turn, formerIndex: Int)] = []
        for (index, var turn) in turns.enumerated().dropLast() {
            guard let reach = reaches.first(where: { turn.ended > now - $0 }) else { continue }
            let cell = max(reach.nanoseconds / cells, 1)
            if let previous = merged.last?.turn, previous.ended.nanoseconds / cell == turn.ended.nanoseconds / cell,
                previous.sharedName == turn.sharedName, !usages.contains(where: { $0.turnsCounted == index })
            {
                turn.cost += merged.removeLast().turn.cost
            }
            merged.append((turn, index))
        }
        replaceTurns(with: merged + turns.suffix(1).map { ($0, turns.count - 1) })
    }

    /// The part of a history that binds a run under a shared name. The store remembers the turns of that name, and a reset
    /// of the store has to undo them. They count only beside turns without --share, of which the store knows nothing.
    func binding(underSharedName name: Int) -> ScheduleHistory {
        var history = self
        let hasUnsharedTurns =
            turns.contains { $0.sharedName == nil } || usages.contains { $0.amounts.contains { $0 > 0 } }
        let binding = zip(turns, 0...).filter { turn, _ in hasUnsharedTurns && turn.sharedName ?? name == name }
        history.replaceTurns(with: binding.map { ($0, $1) })
        return history
    }
}
