import Pacing

/// The followed files that may have unread bytes. The series take turns, and within a series the oldest file goes first.
struct ReadingOrder {
    private struct Entry {
        let reader: Reader
        let file: FollowedFile
        /// When the file was last written, whether it has yet to be begun, and its rank.
        let key: (Int, Int, Int)
    }

    /// The files of each series. The last is the next to be read.
    private var entries: [String: [Entry]] = [:]
    private var waiting: Set<ObjectIdentifier> = []
    private var turns = Deque<String>()
    private var seriesWithTurn: Set<String> = []
    private var lastRead: ObjectIdentifier?

    var isEmpty: Bool { turns.isEmpty }

    mutating func insert(_ reader: Reader, of file: FollowedFile) {
        let series = file.assignment.series
        if waiting.insert(ObjectIdentifier(file)).inserted {
            let progress =
                ObjectIdentifier(file) == lastRead && file.place == .inside ? 0 : file.place == .inside ? 1 : 2
            let entry = Entry(reader: reader, file: file, key: (file.modified, progress, file.assignment.rank))
            let later = entries[series]?.lastIndex { other in
                other.key > entry.key || other.key == entry.key && other.file.operand > file.operand
            }
            entries[series, default: []].insert(entry, at: later.map { $0 + 1 } ?? 0)
        }
        giveTurn(to: series)
    }

    /// Returns `nil` if the next series has to wait for a file to be unpacked. Inserting that file again ends the wait.
    mutating func removeNext() -> (reader: Reader, file: FollowedFile)? {
        guard let series = turns.popFirst() else { return nil }
        seriesWithTurn.remove(series)
        guard entries[series]?.last?.file.isUnpacking == false, let entry = entries[series]?.popLast() else {
            return nil
        }
        waiting.remove(ObjectIdentifier(entry.file))
        lastRead = ObjectIdentifier(entry.file)
        if entries[series]?.isEmpty == true { entries[series] = nil } else { giveTurn(to: series) }
        return (entry.reader, entry.file)
    }

    private mutating func giveTurn(to series: String) {
        if seriesWithTurn.insert(series).inserted { turns.append(series) }
    }
}
