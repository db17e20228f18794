import Pacing
import Records
import Rotation
import Timing
import Units

/// A line of a state file: a word, perhaps a name after an equals sign, and numbers.
struct StateLine {
    static let words: Set = [
        "input", "clock", "reached", "owed", "failed", "settled", "stretch", "file", "header", "pace", "turn", "window",
        "hold", "left-out", "result", "output", "opening", "due", "written", "size", "failure", "read", "cause", "next",
        "adapted", "bookmark", "forget", "times", "lost", "job", "form", "period", "cost", "texts", "summed", "aside",
        "log", "marks", "begun", "limit", "plain", "program", "ids", "done", "unsent", "gone", "tried", "why", "former",
        "end",
    ]

    let word: String
    let name: [UInt8]?
    let numbers: [Int]

    init(_ word: String, name: [UInt8]? = nil, _ numbers: [Int] = []) {
        self.word = word
        self.name = name
        self.numbers = numbers
    }

    init?(parsing bytes: ArraySlice<UInt8>) {
        var parts = bytes.split(separator: .space)[...]
        word = String(decoding: parts.popFirst() ?? [], as: UTF8.self)
        name = parts.first?.first == UInt8(ascii: "=") ? parts.popFirst()?.dropFirst().percentDecoded : nil
        numbers = parts.compactMap { Int(String(decoding: $0, as: UTF8.self)) }
        guard numbers.count == parts.count else { return nil }
    }

    var text: String { String(systemBytes: name ?? []) }

    func append(to bytes: inout [UInt8]) {
        bytes.appendLine(word, name: name) { line in
            for number in numbers { line.append(number: number) }
        }
    }

    /// The range that a first number and a count at `index` stand for, if they are within reason.
    func range(at index: Int) -> Range<Int>? {
        guard index + 1 < numbers.count, numbers[index...index + 1].allSatisfy((0..<1 << 60).contains) else {
            return nil
        }
        return numbers[index]..<numbers[index] + numbers[index + 1]
    }
}

extension [UInt8] {
    /// Appends a line of a state without making a `StateLine` first, which matters for the lines of many keys.
    @inline(__always)
    mutating func appendLine(_ word: String, name: [UInt8]? = nil, numbers: (inout [UInt8]) -> Void) {
        append(word)
        if let name { append(name: name) }
        numbers(&self)
        append(.newline)
    }

    mutating func append(number: Int) {
        append(.space)
        if number < 0 { append(UInt8(ascii: "-")) }
        append(decimal: Int(clamping: number.magnitude))
    }

    private mutating func append(name: [UInt8]) {
        let isPlain = { (byte: UInt8) in byte.isAlphanumeric || byte.isOne(of: "-_./,:@") }
        append(.space)
        append(UInt8(ascii: "="))
        if name.allSatisfy(isPlain) { self += name } else { append(name.percentEncoded(sparing: isPlain)) }
    }
}

extension Range<Int> {
    var numbers: [Int] { [lowerBound, count] }
}

extension JobProgress.Entry {
    var line: StateLine {
        switch self {
        case .reached(let position, let digest): StateLine("reached", [position, digest])
        case .owed(let positions, let digests): StateLine("owed", positions.numbers + digests)
        case .failed(let positions, let digests): StateLine("failed", positions.numbers + digests)
        case .texts(let positions, let digests): StateLine("texts", positions.numbers + digests)
        case .startOfSum(let position, let digest): StateLine("summed", [position, digest])
        case .setAside(let positions): StateLine("aside", positions.numbers)
        case .leftOut(let name): StateLine("left-out", name: name.systemBytes)
        case .done(let positions): StateLine("settled", positions.numbers)
        case .plainForm: StateLine("plain")
        case .lost(let count): StateLine("lost", [count])
        case .results(let entry): entry.line
        case .ids(let entry): entry.line
        case .failure(let note): note.line
        case .extent(let extent): StateLine("read", extent.numbers)
        case .forgotten(let name): StateLine("forget", name: name.systemBytes)
        case .identity(let identity): StateLine("job", identity.halves)
        case .program(let name): StateLine("program", name: name.systemBytes)
        case .times(let times): StateLine("times", [times.began, times.lastLook])
        case .header(let bytes): StateLine("header", name: bytes)
        case .stretch(let stretch):
            StateLine(
                "stretch", name: stretch.name.systemBytes,
                stretch.positions.numbers + stretch.place.numbers + [
                    stretch.digest, stretch.modified, stretch.beginning,
                ])
        case .bookmark(let name, let bookmark): bookmark.line(for: name)
        case .marks(let name, let marks): StateLine(marks: marks, of: name)
        }
    }

    init?(_ line: StateLine) {
        let numbers = line.numbers
        switch (line.word, line.range(at: 0), numbers.count) {
        case ("reached", _, 2) where (0..<1 << 60).contains(numbers[0]): self = .reached(numbers[0], digest: numbers[1])
        case ("owed", let positions?, _): self = .owed(positions, digests: Array(numbers[2...]))
        case ("failed", let positions?, _): self = .failed(positions, digests: Array(numbers[2...]))
        case ("texts", let positions?, _): self = .texts(positions, digests: Array(numbers[2...]))
        case ("summed", _, 2) where (0..<1 << 60).contains(numbers[0]):
            self = .startOfSum(numbers[0], digest: numbers[1])
        case ("aside", let positions?, 2): self = .setAside(positions)
        case ("failure", _, _):
            guard let note = FailureNote(line) else { return nil }
            self = .failure(note)
        case ("read", _, let count) where [1, 3].contains(count) && numbers.allSatisfy((0..<1 << 60).contains):
            self = .extent(InputExtent(read: numbers[0], bytes: count == 3 ? (numbers[1], numbers[2]) : nil))
        case ("left-out", _, 0): self = .leftOut(name: line.text)
        case ("settled", let positions?, 2): self = .done(positions)
        case ("lost", _, 1) where (0..<1 << 60).contains(numbers[0]): self = .lost(numbers[0])
        case ("plain", _, 0): self = .plainForm
        case ("program", _, 0): self = .program(line.text)
        case ("forget", _, 0): self = .forgotten(name: line.text)
        case ("job", _, 2): self = .identity(JobIdentity(halves: numbers))
        case ("times", _, 2): self = .times(JobTimes(began: numbers[0], lastLook: numbers[1]))
        case ("header", _, 0): self = .header(line.name ?? [])
        case ("stretch", let positions?, 5...7):
            guard let place = line.range(at: 2) else { return nil }
            self = .stretch(
                Stretch(
                    name: line.text, positions: positions, place: place, digest: numbers[4],
                    modified: numbers.dropFirst(5).first ?? 0, beginning: numbers.dropFirst(6).first ?? 0))
        case ("log", _, _), ("bookmark", _, _), ("file", _, _):
            guard let bookmark = line.word == "log" ? Bookmark(line) : Bookmark(earlyLine: line) else { return nil }
            self = .bookmark(name: line.names[0], bookmark)
        case ("marks", _, _):
            guard let marks = line.marks(from: 0) else { return nil }
            self = .marks(name: line.names[0], marks)
        default:
            guard let entry = SavedResults.Entry(line).map(Self.results) ?? IDProgress.Entry(line).map(Self.ids) else {
                return nil
            }
            self = entry
        }
    }
}
