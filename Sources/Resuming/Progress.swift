import Records

/// How far a job has come. It changes only by entries, so that the journal can tell the same story again.
package struct Progress: Equatable {
    /// How an input is known again.
    package enum Kind: String {
        /// By all its bytes, from the first on.
        case stream
        /// By bookmarks and stretches.
        case followed
        case ticks
    }

    package enum Entry: Equatable {
        /// Every record up to this one is settled, unless it is owed. The digest is that of a stream so far.
        case reached(Int, digest: Int)
        /// In a stream, each has the digest of the input up to its end.
        case owed(Range<Int>, digests: [Int])
        case failed(Range<Int>)
        case settled(Range<Int>)
        case stretch(Stretch)
        case bookmark(name: String, Bookmark)
        case header([UInt8])
    }

    package var kind: Kind
    package private(set) var reached = 0
    private(set) var digest = 0
    package private(set) var owed = PositionSet()
    private(set) var digests: [Int: Int] = [:]
    private(set) var failed = PositionSet()
    package private(set) var stretches: [Stretch] = []
    package private(set) var bookmarks: [String: Bookmark] = [:]
    /// That of followed CSV files, whose own may have been rotated away.
    package private(set) var header: [UInt8]?

    init(kind: Kind) {
        self.kind = kind
    }

    mutating func apply(_ entry: Entry) {
        switch entry {
        case .reached(let position, let digest):
            (reached, self.digest) = (position, digest)
        case .owed(let positions, let digests):
            owed.insert(positions)
            for (position, digest) in zip(positions, digests) { self.digests[position] = digest }
        case .failed(let positions):
            failed.insert(positions)
        case .settled(let positions):
            owed.remove(positions)
            failed.remove(positions)
            if positions.count < digests.count {
                for position in positions { digests[position] = nil }
            } else if !digests.isEmpty {
                digests = digests.filter { !positions.contains($0.key) }
            }
        case .stretch(let stretch): stretches.append(stretch)
        case .bookmark(let name, let bookmark): bookmarks[name] = bookmark
        case .header(let bytes): header = bytes
        }
    }

    /// Forgets the stretches that are settled, and the names that `isKept` refuses.
    mutating func prune(keepingNames isKept: (String) -> Bool) {
        var rest = owed.ranges[...]
        stretches = stretches.filter { stretch in
            rest = rest.drop { $0.upperBound <= stretch.positions.lowerBound }
            return rest.first?.overlaps(stretch.positions) == true
        }
        bookmarks = bookmarks.filter { isKept($0.key) }
    }

    /// The shortest way to tell all of it.
    var entries: [Entry] {
        var entries = [Entry.reached(reached, digest: digest)] + (header.map { [.header($0)] } ?? [])
        entries += owed.ranges.map { .owed($0, digests: kind == .stream ? $0.compactMap { digests[$0] } : []) }
        entries += failed.ranges.map(Entry.failed) + stretches.map(Entry.stretch)
        return entries + bookmarks.sorted { $0.key < $1.key }.map(Entry.bookmark)
    }

    /// The records of a run that are to go, each marked if it has failed before.
    package func unsettled(in run: Run) -> [Run] {
        guard run.position <= max(reached, failed.last ?? 0) else { return [run] }
        var (rest, kept) = (run, [Run]())
        while var record = rest.removeFirst(records: 1) {
            record.isSecondTry = failed.contains(record.position)
            if record.position > reached || owed.contains(record.position) { kept.join(record) }
        }
        return kept
    }
}
