import Pacing
import Records
import Timing

/// Keeps the digest of a stream. It checks the input against an earlier run's progress, and from there on follows the
/// records as they settle.
package struct Fingerprinter {
    /// A run below this size is copied, so that it does not keep alive the whole block that it was read into.
    private static let smallParcel = 16 << 10

    private let earlier: Progress
    /// The next position whose digest has to be compared: that of an owed record, or of the last settled one.
    private var nextCheckpoint: Int?
    private var digest = Digest()
    /// The records that have been read but are not in the digest yet.
    private var undigested = ParcelQueue()
    /// The position of the last record that is in the digest.
    private var position = 0
    /// The digest of the input up to each record that is in the digest but comes after the last settled record.
    private var digests: [Int] = []

    package init(after earlier: Progress) {
        self.earlier = earlier
        nextCheckpoint = Self.checkpoint(after: 0, in: earlier)
    }

    /// Whether the input has matched every digest that the earlier run saved.
    package var hasMatched: Bool { nextCheckpoint == nil }

    /// Checks the next records of the input. Those that still have to be released are appended to `unsettled`, as far
    /// as the input has matched.
    /// - Returns: Whether the input has matched so far.
    package mutating func take(_ parcel: Parcel, header: [UInt8]?, unsettled: inout [Parcel]) -> Bool {
        if parcel.position == 1 { header?.withUnsafeBytes { digest.add($0) } }
        var rest = parcel
        while rest.count > 0, let checkpoint = nextCheckpoint {
            if let settled = rest.removeFirst(records: checkpoint - rest.position) { digest.add(settled) }
            guard let record = rest.removeFirst(records: 1) else { break }
            guard add(record, expecting: earlier.digests[checkpoint] ?? earlier.digest) else { return false }
            for record in earlier.unsettled(in: record) { unsettled.join(record) }
            nextCheckpoint = Self.checkpoint(after: checkpoint, in: earlier)
            position = checkpoint
        }
        guard rest.count > 0 else { return true }
        if rest.size < Self.smallParcel { rest.compact() }
        undigested.append(rest)
        unsettled += earlier.unsettled(in: rest)
        return true
    }

    /// Lets go of the records up to `last`, none of which is settled, and keeps a digest for each.
    mutating func passOver(through last: Int) {
        while position < last, let record = undigested.remove(within: .oneRecord).first {
            digest.add(record)
            digests.append(digest.value)
            position += 1
        }
    }

    /// Returns the journal entries for newly settled records that come after every record settled so far.
    mutating func entries(reaching positions: Range<Int>, from reached: Int) -> [Progress.Entry] {
        let gap = reached + 1..<positions.lowerBound
        let last = positions.upperBound - 1
        passOver(through: gap.upperBound - 1)
        let owed = gap.isEmpty ? [] : [Progress.Entry.owed(gap, digests: Array(digests.prefix(gap.count)))]
        for parcel in undigested.remove(within: Cost(records: last - position)) { digest.add(parcel) }
        defer {
            digests.removeFirst(min(last - reached, digests.count))
            position = max(position, last)
        }
        return owed + [.reached(last, digest: last < position ? digests[last - reached - 1] : digest.value)]
    }

    private static func checkpoint(after position: Int, in earlier: Progress) -> Int? {
        earlier.owed.first(after: position) ?? (earlier.reached > position ? earlier.reached : nil)
    }

    private mutating func add(_ record: Parcel, expecting expected: Int) -> Bool {
        // A last line that had no line ending in the earlier run may have been given a CRLF since.
        var bare = digest
        bare.add(record.firstRecord.text)
        record.delimiter.withUnsafeBytes { bare.add($0) }
        digest.add(record)
        return digest.value == expected || bare.value == expected
    }
}
