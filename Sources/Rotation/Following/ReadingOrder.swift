import Records

/// The logs that may have unread bytes. The series take turns, and within a series the oldest file goes first.
struct ReadingOrder {
    private struct Entry {
        let log: Log
        /// When the file was last written, and whether it has yet to be begun.
        let key: (Int, Int)

        func precedes(_ other: Entry) -> Bool {
            guard key == other.key else { return key < other.key }
            let (name, otherName) = (log.name, other.log.name)
            return name.rank == otherName.rank
                ? name.operand < otherName.operand : name.rank.lexicographicallyPrecedes(otherName.rank)
        }
    }

    /// The logs of each series. The last is the next to be read.
    private var entries: [String: [Entry]] = [:]
    private var waiting: Set<ObjectIdentifier> = []
    private var turns: ArraySlice<String> = []
    private var seriesWithTurn: Set<String> = []
    private var lastRead: ObjectIdentifier?

    var isEmpty: Bool { turns.isEmpty }

    /// Adds a log, or finds it a new place if it has not had a file to read so far.
    mutating func insert(_ log: Log, isMoved: Bool = false) {
        let series = log.name.series
        if isMoved, waiting.remove(ObjectIdentifier(log)) != nil { entries[series]?.removeAll { $0.log === log } }
        if waiting.insert(ObjectIdentifier(log)).inserted {
            let progress = log.first?.isBegun != true ? 2 : ObjectIdentifier(log) == lastRead ? 0 : 1
            let entry = Entry(
                log: log, key: (log.first?.modified ?? log.memory.marks.first?.modified ?? .min, progress))
            let index = entries[series]?.countOfLeading(where: entry.precedes) ?? 0
            entries[series, default: []].insert(entry, at: index)
        }
        giveTurn(to: series)
    }

    /// Returns `nil` if the next series has to wait for a file to be unpacked. Inserting that log again ends the wait.
    mutating func removeNext() -> Log? {
        guard let series = turns.popFirst() else { return nil }
        seriesWithTurn.remove(series)
        guard entries[series]?.last?.log.isAwaitingUnpacking == false, let entry = entries[series]?.popLast() else {
            return nil
        }
        waiting.remove(ObjectIdentifier(entry.log))
        lastRead = ObjectIdentifier(entry.log)
        if entries[series]?.isEmpty == true { entries[series] = nil } else { giveTurn(to: series) }
        return entry.log
    }

    private mutating func giveTurn(to series: String) {
        if seriesWithTurn.insert(series).inserted { turns.append(series) }
    }
}
