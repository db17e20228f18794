import Units

/// Counts the turns that the rules allowed while a record was ready and every slot was busy.
struct MissedTurns {
    /// A slot that is filled again within this time has not ended the shortage.
    private static let longestGap = Time.milliseconds(10)

    /// The latest time in which every slot was busy, as far as the pacer has looked.
    private var shortage = Time.distantPast..<Time.distantPast
    private var areSlotsBusy = false
    /// A record that is late by half an interval has missed half a turn.
    private(set) var sum = 0.0
    /// Whether the run takes no more turns, so that the sum is final.
    private(set) var isClosed = false

    mutating func noteSlots(areBusy: Bool, at now: Time) {
        if areSlotsBusy || areBusy {
            let goesOn = areSlotsBusy || shortage.upperBound + Self.longestGap >= now
            shortage = (goesOn ? shortage.lowerBound : now)..<now
        }
        areSlotsBusy = areBusy
    }

    /// The latest time in which every slot was busy, or `nil` if turns cannot have been missed.
    func shortage(at now: Time) -> Range<Time>? {
        let span = areSlotsBusy ? shortage.lowerBound..<max(now, shortage.upperBound) : shortage
        return isClosed || span.isEmpty ? nil : span
    }

    mutating func add(_ turns: Double) { sum += turns }

    mutating func close(adding turns: Double) {
        sum += turns
        isClosed = true
    }
}
