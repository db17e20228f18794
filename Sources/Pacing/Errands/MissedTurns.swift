import Timing
import Units

/// Counts the turns that the rules allowed while a record was ready and every slot was busy.
struct MissedTurns {
    /// A slot that is filled again within this time has not ended the shortage.
    private static let longestGap = Time.milliseconds(10)

    /// The latest time in which every slot was busy, as far as the pacer has looked.
    private var shortage = Time.distantPast..<Time.distantPast
    private var areSlotsBusy = false
    /// A record that is late by half an interval has missed half a turn.
    private var sum = 0.0
    /// The total when -j was last changed.
    var totalAtChangeOfJobs = 0.0
    /// Whether the run takes no more turns, so that the sum is final.
    private var isClosed = false

    var hasMissedTurn: Bool { sum >= 1 }

    /// The turns that have been missed by records that have gone and by those that still wait. This takes time in
    /// proportion to the keys.
    func total(among lanes: borrowing Lanes, before gate: borrowing Gate, at now: Time) -> Double {
        lanes.all.reduce(sum) { $0 + turns(missedIn: $1, among: lanes, before: gate, at: now) }
    }

    /// Counts what a lane has missed, as its next turn begins.
    mutating func noteTurn(of lane: LaneID, among lanes: borrowing Lanes, before gate: borrowing Gate, at now: Time) {
        sum += turns(missedIn: lane, among: lanes, before: gate, at: now)
    }

    /// Notes that the run takes no more turns.
    mutating func close(among lanes: borrowing Lanes, before gate: borrowing Gate, at now: Time) {
        if !isClosed { (sum, isClosed) = (total(among: lanes, before: gate, at: now), true) }
    }

    mutating func noteSlots(areBusy: Bool, at now: Time) {
        if areSlotsBusy || areBusy {
            let goesOn = areSlotsBusy || shortage.upperBound + Self.longestGap >= now
            shortage = (goesOn ? shortage.lowerBound : now)..<now
        }
        areSlotsBusy = areBusy
    }

    /// The latest time in which every slot was busy, or `nil` if turns cannot have been missed.
    private func shortage(at now: Time) -> Range<Time>? {
        let span = areSlotsBusy ? shortage.lowerBound..<max(now, shortage.upperBound) : shortage
        return isClosed || span.isEmpty ? nil : span
    }

    /// The turns that a lane has missed since its last turn. A key misses no more turns than it has records.
    private func turns(missedIn lane: LaneID, among lanes: borrowing Lanes, before gate: borrowing Gate, at now: Time)
        -> Double
    {
        guard let span = shortage(at: now), lanes.mayStart(lane), lanes.hasRecordToStart(in: lane) else { return 0 }
        let count = lanes[lane].queue.count
        let contender = count == 0 ? lanes.tickContender(in: lane) : lanes.contender(in: lane)
        let turns = gate.turns(for: contender, under: lanes[lane].schedule, during: span)
        return lanes.sole == nil ? min(turns, Double(count)) : turns
    }
}
