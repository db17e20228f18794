import Pacing
import Records
import Timing

/// Keeps the digest of a stream. It checks the input against an earlier run's progress, and from there on follows the
/// records as they are done.
package struct Fingerprinter {
    /// A record that is not done, and has another text than in the earlier run.
    package struct Edit {
        let position: Int
        let text: Int
    }

    /// A run below this size is copied, so that it does not keep alive the whole block that it was read into.
    private static let smallParcel = 16 << 10

    private let earlier: JobProgress
    private let allowsEdits: Bool
    package private(set) var edits: [Edit] = []
    /// The next position whose digest has to be compared: that of an owed record, of the last record before the digest
    /// becomes a sum, or of the last done record.
    private var nextCheckpoint: Int?
    private(set) var digest: InputDigest
    /// Where the digest has become a sum in this run, until the journal has been told.
    private var newStartOfSum: JobProgress.Entry?
    /// The records that have been read but are not in the digest yet.
    private var undigested = ParcelQueue()
    /// The position of the last record that is in the digest.
    private var position = 0
    /// For each record that is in the digest but comes after the last done record, the digest of the input up to that
    /// record, and that of its own text.
    private var digests: [(input: Int, text: Int)] = []

    /// - Parameter allowsEdits: Whether only the records that are done have to be unchanged.
    package init(after earlier: JobProgress, table: Table?, allowsEdits: Bool = false) {
        digest = InputDigest(for: earlier, table: table)
        self.earlier = earlier
        self.allowsEdits = allowsEdits
        nextCheckpoint = Self.checkpoint(after: 0, in: earlier)
    }

    /// Whether the input has matched every digest that the earlier run saved.
    package var hasMatched: Bool { nextCheckpoint == nil }

    /// If the input has not matched, the records among which the difference lies. The range is empty for a header.
    package var suspects: Range<Int> {
        let checkpoint = nextCheckpoint ?? position
        return position + 1..<checkpoint + (allowsEdits && earlier.mayBeEdited(checkpoint) ? 0 : 1)
    }

    /// Checks the next records of the input. Those that still have to be released are appended to `undone`, as far
    /// as the input has matched.
    /// - Returns: Whether the input has matched so far.
    package mutating func take(_ parcel: Parcel, undone: inout [Parcel]) -> Bool {
        if parcel.position == 1 {
            digest.addHeader()
            if earlier.startOfSum?.position == 0 { digest.becomeSum(from: digest.value) }
        }
        var rest = parcel
        while rest.count > 0, let checkpoint = nextCheckpoint {
            if let done = rest.removeFirst(records: checkpoint - rest.position) { digest.add(done) }
            guard let record = rest.removeFirst(records: 1) else { break }
            guard addAndCompare(record) else { return false }
            for record in earlier.undone(in: record, comparing: digest.digest) { undone.join(record) }
            nextCheckpoint = Self.checkpoint(after: checkpoint, in: earlier)
            position = checkpoint
        }
        guard rest.count > 0 else { return true }
        if rest.size < Self.smallParcel { rest.compact() }
        undigested.append(rest)
        undone += earlier.undone(in: rest, comparing: digest.digest)
        return true
    }

    /// Lets go of the records up to `last`, none of which is done, and keeps digests for each.
    mutating func passOver(through last: Int) {
        while position < last, let record = undigested.remove(within: .oneRecord).first {
            if !digest.isSum {
                newStartOfSum = .startOfSum(position, digest: digest.value)
                digest.becomeSum(from: digest.value)
            }
            position += 1
            let text = withExtendedLifetime(record) { digest.digest(ofText: record.firstRecord) }
            digest.add(text: text, at: position)
            digests.append((digest.value, text))
        }
    }

    /// Returns the journal entries for newly done records that come after every record done so far.
    mutating func entries(reaching positions: Range<Int>, from reached: Int) -> [JobProgress.Entry] {
        let gap = reached + 1..<positions.lowerBound
        let last = positions.upperBound - 1
        passOver(through: gap.upperBound - 1)
        var entries = newStartOfSum.take().map { [$0] } ?? []
        if !gap.isEmpty {
            let owed = digests.prefix(gap.count)
            entries += [.owed(gap, digests: owed.map(\.input)), .texts(gap, digests: owed.map(\.text))]
        }
        for parcel in undigested.remove(within: Cost(records: last - position)) { digest.add(parcel) }
        defer {
            digests.removeFirst(min(last - reached, digests.count))
            position = max(position, last)
        }
        return entries + [.reached(last, digest: last < position ? digests[last - reached - 1].input : digest.value)]
    }

    private static func checkpoint(after position: Int, in earlier: JobProgress) -> Int? {
        let candidates = [earlier.owed.first(after: position), earlier.startOfSum?.position, earlier.reached]
        return candidates.compactMap { $0 }.filter { $0 > position }.min()
    }

    /// Adds the record at a checkpoint, and returns whether the input is as expected up to there.
    private mutating func addAndCompare(_ record: Parcel) -> Bool {
        defer { withExtendedLifetime(record) {} }
        let position = record.position
        let startOfSum = earlier.startOfSum.flatMap { $0.position == position ? $0.digest : nil }
        let expected = startOfSum ?? earlier.digests[position] ?? earlier.digest
        guard digest.isSum else {
            let bareValue = digest.value(addingBare: record)
            digest.add(record)
            defer { if let startOfSum { digest.becomeSum(from: startOfSum) } }
            return digest.value == expected || bareValue == expected
        }
        var text = digest.digest(ofText: record.firstRecord)
        if allowsEdits, let earlierText = earlier.texts[position], earlierText != text {
            edits.append(Edit(position: position, text: exchange(&text, with: earlierText)))
        }
        digest.add(text: text, at: position)
        return digest.value == expected
    }
}
