/// A finished result that waits in the spool until it has been written out.
package struct KeptResult: Equatable {
    /// Where its bytes are in the spool. The first offset also serves as the name of the result.
    package let place: Range<Int>
    /// The position of its first record.
    package let position: Int
    let digest: Int
}

/// What a state knows of the results of its job.
///
/// A result is first kept, then due, and at last written. pace appends to the file of --output only what is due in a
/// state that is on the disk. So whatever pace has put after the remembered end of the file is a beginning of the
/// lead-in and the due results, and a later run can tell those bytes from anybody else's.
package struct SavedResults: Equatable {
    /// The file of --output.
    package struct File: Equatable {
        package var name: String
        /// How many of its bytes are known to be on the disk.
        package var size: Int
        package var node: Int

        package init(name: String, size: Int, node: Int) {
            self.name = name
            self.size = size
            self.node = node
        }
    }

    package enum Entry: Equatable {
        case kept(KeptResult)
        /// The options that have given the kept results their form.
        case form(String)
        /// Names the file that results go to from now on. Nothing is due for that file yet.
        case file(File)
        /// These bytes, such as a header, go into the file before the due results.
        case leadIn([UInt8])
        /// The result at this offset of the spool is the next to be appended to the file.
        case due(offset: Int)
        case written(offset: Int)
        /// The file is on the disk up to this size, which includes the lead-in.
        case size(Int)
    }

    package private(set) var file: File?
    package private(set) var form: String?
    package private(set) var leadIn: [UInt8] = []
    private var keptByOffset: [Int: KeptResult] = [:]
    private var dueOffsets: ArraySlice<Int> = []

    /// All results that have not been written, in the order in which they were kept.
    package var kept: [KeptResult] { keptByOffset.values.sorted { $0.place.lowerBound < $1.place.lowerBound } }
    package var keptCount: Int { keptByOffset.count }
    package var due: [KeptResult] { dueOffsets.compactMap { keptByOffset[$0] } }
    /// Whether pace may have written something after the remembered end of the file.
    package var isAnythingDue: Bool { !dueOffsets.isEmpty || !leadIn.isEmpty }

    mutating func apply(_ entry: Entry) {
        switch entry {
        case .kept(let result):
            keptByOffset[result.place.lowerBound] = result
        case .form(let options):
            form = options
        case .file(let file):
            self.file = file
            leadIn = []
            dueOffsets = []
        case .leadIn(let bytes):
            leadIn = bytes
        case .due(let offset):
            dueOffsets.append(offset)
        case .written(let offset):
            keptByOffset[offset] = nil
            if dueOffsets.first == offset { dueOffsets.removeFirst() }
        case .size(let size):
            file?.size = size
            leadIn = []
        }
    }

    /// The shortest list of entries that rebuilds this value.
    var entries: [Entry] {
        var entries = file.map { [Entry.file($0)] } ?? []
        if let form { entries.append(.form(form)) }
        if !leadIn.isEmpty { entries.append(.leadIn(leadIn)) }
        return entries + kept.map(Entry.kept) + dueOffsets.map(Entry.due)
    }
}

extension SavedResults.Entry {
    var line: StateLine {
        switch self {
        case .kept(let result):
            StateLine("result", [result.place.lowerBound, result.place.count, result.position, result.digest])
        case .file(let file): StateLine("output", name: file.name.systemBytes, [file.size, file.node])
        case .form(let options): StateLine("form", name: options.systemBytes)
        case .leadIn(let bytes): StateLine("opening", name: bytes)
        case .due(let offset): StateLine("due", [offset])
        case .written(let offset): StateLine("written", [offset])
        case .size(let size): StateLine("size", [size])
        }
    }

    init?(_ line: StateLine) {
        let numbers = line.numbers
        let isReasonable = { (number: Int) in (0..<1 << 60).contains(number) }
        switch (line.word, numbers.count) {
        case ("result", 4) where isReasonable(numbers[2]):
            guard let place = line.range(at: 0) else { return nil }
            self = .kept(KeptResult(place: place, position: numbers[2], digest: numbers[3]))
        case ("output", 2) where isReasonable(numbers[0]):
            self = .file(SavedResults.File(name: line.text, size: numbers[0], node: numbers[1]))
        case ("form", 0): self = .form(line.text)
        case ("opening", 0): self = .leadIn(line.name ?? [])
        case ("due", 1): self = .due(offset: numbers[0])
        case ("written", 1): self = .written(offset: numbers[0])
        case ("size", 1) where isReasonable(numbers[0]): self = .size(numbers[0])
        default: return nil
        }
    }
}
