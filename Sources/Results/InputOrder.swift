import Resuming

/// Puts results into the order of the input. A result may go once every record before its own has been settled.
struct InputOrder<Result> {
    /// The records that have been read in this run and have not been settled.
    private var unsettled = PositionSet()
    /// The records that an earlier run has left to do, and that this run has not read yet.
    private var unread: PositionSet
    private var positions = PositionSet()
    private var results: [Int: [Result]] = [:]

    init(stillToDo: PositionSet) {
        unread = stillToDo
    }

    /// The first record that has been read and is still on its way. If there is one, results move without further input.
    var awaitedPosition: Int? { unsettled.first }

    /// Records are read in order, so any record before these that has not come will not come in this run.
    mutating func noteRead(_ records: Range<Int>) {
        unsettled.insert(records)
        unread.remove(0..<records.upperBound)
    }

    mutating func noteEndOfInput() {
        unread = PositionSet()
    }

    mutating func noteSettled(_ records: Range<Int>) {
        unsettled.remove(records)
    }

    mutating func add(_ result: Result, at position: Int) {
        positions.insert(position..<position + 1)
        results[position, default: []].append(result)
    }

    /// Removes the results that wait for no earlier record.
    mutating func takeReady() -> [Result] {
        take(before: min(unsettled.first ?? .max, unread.first ?? .max))
    }

    mutating func takeAll() -> [Result] { take(before: .max) }

    private mutating func take(before end: Int) -> [Result] {
        var taken: [Result] = []
        while let position = positions.first, position < end {
            positions.remove(position..<position + 1)
            taken += results.removeValue(forKey: position) ?? []
        }
        return taken
    }
}
