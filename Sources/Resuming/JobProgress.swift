import Records
import Rotation

/// How far a job has come. Progress changes by applying entries, so that replaying the journal's entries rebuilds it.
package struct JobProgress: Equatable {
    /// How a later run recognises the input.
    package enum Kind: String {
        /// The input is recognised by a digest of all its bytes, from the first on.
        case stream
        /// The input is recognised by bookmarks and stretches.
        case followed
        case ticks
    }

    enum Entry: Equatable {
        /// Every record up to this position is done, unless it is owed. For a stream, the digest covers the input up
        /// to the end of this record.
        case reached(Int, digest: Int)
        /// These records are still to do. For a stream, each has a digest of the input up to the end of that
        /// record.
        case owed(Range<Int>, digests: [Int])
        /// The digests of the texts of owed records, by which an edit of such a record is told from other changes.
        case texts(Range<Int>, digests: [Int])
        /// After this position, the digest of a stream is a sum over its records. See `InputDigest`.
        case startOfSum(Int, digest: Int)
        /// These records have failed. For a stream, each has a digest of its own text.
        case failed(Range<Int>, digests: [Int])
        case done(Range<Int>)
        /// The digests of a stream cover the `PlainForm` of its records.
        case plainForm
        /// These failed records have been saved by --undelivered.
        case setAside(Range<Int>)
        /// So many records have been given up in all, because they could not be read again.
        case lost(Int)
        case stretch(Stretch)
        case bookmark(name: String, Bookmark)
        /// Only the marks of a bookmark have changed, as they do with each read.
        case marks(name: String, [Mark])
        /// The name needs no bookmark any more, because its files are gone.
        case forgotten(name: String)
        case times(JobTimes)
        case identity(JobIdentity)
        /// The name of the program that has been given the records.
        case program(String)
        case header([UInt8])
        /// An input of a stream that a run could not read, and went on without.
        case leftOut(name: String)
        case results(SavedResults.Entry)
        case ids(IDProgress.Entry)
        case failure(FailureNote)
        case extent(InputExtent)
    }

    private static let mostDigestsInAnEntry = 1024

    package var kind: Kind
    package private(set) var reached = 0
    private(set) var digest = 0
    private(set) var comparesPlainForm = false
    package private(set) var owed = PositionSet()
    private(set) var digests = DigestTable()
    private(set) var failed = PositionSet()
    /// The digests of the texts of owed and failed records.
    private(set) var texts = DigestTable()
    private(set) var startOfSum: DigestTable.Row?
    private(set) var setAside = PositionSet()
    private(set) var setAsideNotes: [Int: FailureNote] = [:]
    private(set) var leftOut: [String] = []
    package private(set) var stretches: [Stretch] = []
    package private(set) var bookmarks: [String: Bookmark] = [:]
    private(set) var identity: JobIdentity?
    private(set) var program: String?
    package private(set) var times: JobTimes?
    /// The header of followed CSV files. It is stored because the file that held the header may have been rotated away.
    package private(set) var header: [UInt8]?
    package private(set) var results = SavedResults()
    private(set) var failureNotes: [Int: FailureNote] = [:]
    private(set) var extent: InputExtent?
    package private(set) var lostCount = 0
    /// It is `nil` unless the job knows its records by their ids.
    private(set) var ids: IDProgress?

    package var hasIDs: Bool { ids != nil }
    package var doneCount: Int { ids?.doneCount ?? reached - owed.count - lostCount }
    package var failedCount: Int { ids?.failed.count ?? failed.count }
    /// The position of the last record that any run is known to have read.
    var lastRead: Int { max(extent?.read ?? 0, failed.last ?? 0, reached) }
    /// Whether the state has any digest that an input would be compared with.
    var hasDigests: Bool { reached > 0 || !failed.isEmpty }
    /// Whether this is a stream that was not read from regular files.
    var isFromPipe: Bool { kind == .stream && extent != nil && extent?.bytes == nil }

    init(kind: Kind) {
        self.kind = kind
    }

    mutating func apply(_ entry: Entry) {
        switch entry {
        case .reached(let position, let digest):
            reached = position
            self.digest = digest
        case .startOfSum(let position, let digest): startOfSum = DigestTable.Row(position: position, digest: digest)
        case .texts(let positions, let digests):
            for (position, digest) in zip(positions, digests) { texts.set(digest, at: position) }
        case .setAside(let positions):
            setAside.insert(positions)
            for (position, note) in failureNotes where positions.contains(position) {
                failureNotes[position] = nil
                if setAsideNotes.count < FailureNote.mostKept { setAsideNotes[position] = note }
            }
        case .owed(let positions, let digests):
            owed.insert(positions)
            for (position, digest) in zip(positions, digests) { self.digests.set(digest, at: position) }
        case .failed(let positions, let digests):
            failed.insert(positions)
            for (position, digest) in zip(positions, digests) where position > reached {
                texts.set(digest, at: position)
            }
        case .done(let positions):
            owed.remove(positions)
            failed.remove(positions)
            digests.remove(positions)
            texts.remove(positions)
            failureNotes.removeValues(at: positions)
        case .plainForm: comparesPlainForm = true
        case .lost(let count): lostCount = count
        case .failure(let note): failureNotes[note.position] = note
        case .extent(let extent): self.extent = extent
        case .leftOut(let name): leftOut.append(name)
        case .stretch(let stretch): stretches.append(stretch)
        case .bookmark(let name, let bookmark): bookmarks[name] = bookmark
        case .marks(let name, let marks): bookmarks[name]?.marks = marks
        case .forgotten(let name): bookmarks[name] = nil
        case .identity(let identity): self.identity = identity
        case .program(let name): program = name
        case .times(let times): self.times = times
        case .header(let bytes): header = bytes
        case .results(let entry): results.apply(entry)
        case .ids(let entry):
            if ids == nil { beginIDs() }
            ids?.apply(entry)
        }
    }

    /// The places of a stream mean nothing from now on. Followed input is still found again by its places.
    private mutating func beginIDs() {
        ids = IDProgress()
        guard kind == .stream else { return }
        (reached, digest, owed, failed, failureNotes) = (0, 0, PositionSet(), PositionSet(), [:])
        (digests, texts, startOfSum, leftOut) = (DigestTable(), DigestTable(), nil, [])
        (setAside, setAsideNotes) = (PositionSet(), [:])
    }

    /// Lets a job in which no record has had an id be run with other ids, or without.
    mutating func forgetUnusedIDs() {
        if ids?.isUnused == true { ids = nil }
    }

    /// Turns a stream into a followed input. Without ids, all that was read and is not done is owed from then on.
    mutating func follow() {
        let read = lastRead
        if ids == nil { owed.insert(reached + 1..<read + 1) }
        (kind, reached, digest, extent) = (.followed, read, 0, nil)
        (digests, texts, startOfSum, leftOut) = (DigestTable(), DigestTable(), nil, [])
    }

    /// Takes in records from a pipe that were kept, although the state did not get as far as counting them.
    mutating func owe(beyondReached kept: [Range<Int>]) {
        let unknown = kept.map { $0.clamped(to: reached + 1..<Int.max) }.filter { !$0.isEmpty }
        for positions in unknown { owed.insert(positions) }
        reached = unknown.map { $0.upperBound - 1 }.max() ?? reached
    }

    /// A record that was already owed in a state of version 1 or 2 has no term of its own in the digest.
    func mayBeEdited(_ position: Int) -> Bool { owed.contains(position) && position > startOfSum?.position ?? .max }

    /// Makes the digests fit an input with these edits, which are in ascending order. An edited record counts as new.
    mutating func mend(_ edits: [Fingerprinter.Edit]) {
        var (edits, change) = (edits[...], 0)
        for position in owed.pieces(ofAtMost: .max).joined() {
            if let edit = edits.first, edit.position == position {
                edits.removeFirst()
                change = InputDigest.sum(change, adding: edit.text &- (texts[position] ?? 0), at: position)
                texts.set(edit.text, at: position)
                failed.remove(position..<position + 1)
                failureNotes[position] = nil
            }
            if let old = digests[position] { digests.set((old &+ change) & .max, at: position) }
        }
        digest = (digest &+ change) & .max
    }

    /// Before version 4, the time of the state file stood for the last look at a followed name.
    mutating func dateBookmarks(at lastWritten: Int) {
        for index in bookmarks.values.indices where bookmarks.values[index].lastLook == 0 {
            bookmarks.values[index].lastLook = lastWritten
        }
    }

    /// Forgets the stretches that are done.
    mutating func prune() {
        stretches.removeAll { [owed] in
            owed.first(after: $0.positions.lowerBound - 1) ?? .max >= $0.positions.upperBound
        }
    }

    /// Entries that rebuild this progress. Those about single records are made only when they are needed, because there
    /// may be millions.
    var entries: AnySequence<Entry> {
        let limit = kind == .stream ? Self.mostDigestsInAnEntry : .max
        let owedEntries = owed.pieces(ofAtMost: limit).lazy.map { positions in
            Entry.owed(positions, digests: kind == .stream ? positions.compactMap { digests[$0] } : [])
        }
        let textEntries = owed.pieces(ofAtMost: limit).lazy.compactMap { piece -> Entry? in
            let positions = piece.clamped(to: (startOfSum?.position ?? reached) + 1..<Int.max)
            return positions.isEmpty ? nil : .texts(positions, digests: positions.compactMap { texts[$0] })
        }
        let failedEntries = failed.pieces(ofAtMost: limit).lazy.map { positions in
            let digests = texts.isEmpty || positions.lowerBound <= reached ? [] : positions.compactMap { texts[$0] }
            return Entry.failed(positions, digests: digests.count == positions.count ? digests : [])
        }
        var first = [Entry.reached(reached, digest: digest)]
        if comparesPlainForm { first.append(.plainForm) }
        if let startOfSum { first.append(.startOfSum(startOfSum.position, digest: startOfSum.digest)) }
        first += setAsideNotes.values.sorted { $0.position < $1.position }.map(Entry.failure)
        let parts = [
            AnySequence((ids?.entries ?? AnySequence([])).lazy.map(Entry.ids)), AnySequence(first),
            AnySequence(setAside.pieces(ofAtMost: .max).lazy.map(Entry.setAside)),
            AnySequence(owedEntries), AnySequence(textEntries), AnySequence(failedEntries), AnySequence(otherEntries),
        ]
        return AnySequence(chaining: parts)
    }

    private var otherEntries: [Entry] {
        var entries = header.map { [Entry.header($0)] } ?? []
        entries += failureNotes.values.sorted { $0.position < $1.position }.map(Entry.failure)
        if lostCount > 0 { entries.append(.lost(lostCount)) }
        if let identity { entries.append(.identity(identity)) }
        if let program { entries.append(.program(program)) }
        if let times { entries.append(.times(times)) }
        if let extent { entries.append(.extent(extent)) }
        entries += stretches.map(Entry.stretch) + leftOut.map(Entry.leftOut) + results.entries.map(Entry.results)
        return entries + bookmarks.sorted { $0.key < $1.key }.map(Entry.bookmark)
    }

    /// The parts of `positions` that are not done.
    func undone(in positions: Range<Int>) -> [Range<Int>] {
        let beyond = positions.clamped(to: kind == .stream ? reached + 1..<Int.max : 0..<0)
        return owed.ranges(in: positions) + (beyond.isEmpty ? [] : [beyond])
    }

    /// The records of `parcel` that are not done, in as few parcels as possible.
    package func undoneParts(of parcel: Parcel) -> [Parcel] {
        var rest = parcel
        return undone(in: parcel.positions).compactMap { positions in
            _ = rest.removeFirst(records: positions.lowerBound - rest.position)
            return rest.removeFirst(records: positions.count)
        }
    }

    /// Returns the records of `parcel` that still have to be released, each marked if it has failed before.
    /// - Parameter textDigest: For a stream, gives the digest by which an edited record is told from one that has failed.
    package func undone(in parcel: Parcel, comparing textDigest: ((Record) -> Int)? = nil) -> [Parcel] {
        guard parcel.position <= max(reached, failed.last ?? 0) else { return [parcel] }
        var rest = parcel
        var kept: [Parcel] = []
        while var record = rest.removeFirst(records: 1) {
            record.isSecondTry =
                failed.contains(record.position)
                && texts[record.position].map { $0 == textDigest?(record.firstRecord) } != false
            if record.position > reached || owed.contains(record.position) { kept.join(record) }
        }
        return kept
    }
}

extension Dictionary where Key == Int {
    /// Takes time in proportion to the dictionary or to the range, whichever is smaller.
    fileprivate mutating func removeValues(at positions: Range<Int>) {
        if positions.count < count {
            for position in positions { self[position] = nil }
        } else if !isEmpty {
            self = filter { !positions.contains($0.key) }
        }
    }
}
