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
        "log", "marks",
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
        bytes.append(word)
        if let name { bytes.append(" =" + name.percentEncoded { $0.isAlphanumeric || $0.isOne(of: "-_./,:@") }) }
        for number in numbers {
            bytes.append(number < 0 ? " -" : " ")
            bytes.append(decimal: Int(clamping: number.magnitude))
        }
        bytes.append(.newline)
    }

    /// The range that a first number and a count at `index` stand for, if they are within reason.
    func range(at index: Int) -> Range<Int>? {
        guard index + 1 < numbers.count, numbers[index...index + 1].allSatisfy((0..<1 << 60).contains) else {
            return nil
        }
        return numbers[index]..<numbers[index] + numbers[index + 1]
    }
}

extension Range<Int> {
    var numbers: [Int] { [lowerBound, count] }
}

extension Progress.Entry {
    var line: StateLine {
        switch self {
        case .reached(let position, let digest): StateLine("reached", [position, digest])
        case .owed(let positions, let digests): StateLine("owed", positions.numbers + digests)
        case .failed(let positions, let digests): StateLine("failed", positions.numbers + digests)
        case .texts(let positions, let digests): StateLine("texts", positions.numbers + digests)
        case .startOfSum(let position, let digest): StateLine("summed", [position, digest])
        case .setAside(let positions): StateLine("aside", positions.numbers)
        case .leftOut(let name): StateLine("left-out", name: name.systemBytes)
        case .settled(let positions): StateLine("settled", positions.numbers)
        case .lost(let count): StateLine("lost", [count])
        case .results(let entry): entry.line
        case .failure(let note): note.line
        case .extent(let extent): StateLine("read", extent.numbers)
        case .forgotten(let name): StateLine("forget", name: name.systemBytes)
        case .identity(let identity): StateLine("job", identity.halves)
        case .times(let times): StateLine("times", [times.began, times.lastLook])
        case .header(let bytes): StateLine("header", name: bytes)
        case .stretch(let stretch):
            StateLine(
                "stretch", name: stretch.name.systemBytes,
                stretch.positions.numbers + stretch.place.numbers + [stretch.digest, stretch.modified, stretch.opening])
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
        case ("settled", let positions?, 2): self = .settled(positions)
        case ("lost", _, 1) where (0..<1 << 60).contains(numbers[0]): self = .lost(numbers[0])
        case ("forget", _, 0): self = .forgotten(name: line.text)
        case ("job", _, 2): self = .identity(JobIdentity(halves: numbers))
        case ("times", _, 2): self = .times(JobTimes(began: numbers[0], lastLook: numbers[1]))
        case ("header", _, 0): self = .header(line.name ?? [])
        case ("stretch", let positions?, 5...7):
            guard let place = line.range(at: 2) else { return nil }
            self = .stretch(
                Stretch(
                    name: line.text, positions: positions, place: place, digest: numbers[4],
                    modified: numbers.dropFirst(5).first ?? 0, opening: numbers.dropFirst(6).first ?? 0))
        case ("log", _, _), ("bookmark", _, _), ("file", _, _):
            guard let bookmark = line.word == "log" ? Bookmark(line) : Bookmark(earlyLine: line) else { return nil }
            self = .bookmark(name: line.names[0], bookmark)
        case ("marks", _, _):
            guard let marks = line.marks(from: 0) else { return nil }
            self = .marks(name: line.names[0], marks)
        default:
            guard let entry = SavedResults.Entry(line) else { return nil }
            self = .results(entry)
        }
    }
}

extension RulesToSave {
    /// - Parameter shift: What is added to every time.
    func appendLines(shiftedBy shift: Time, to bytes: inout [UInt8]) {
        // The line names the pace of the latest turns, so a new pace is not named before it has had one.
        if !histories.isEmpty { StateLine("pace", name: Array(pace.utf8)).append(to: &bytes) }
        if let nextTurn { StateLine("next", [(nextTurn + shift).nanoseconds]).append(to: &bytes) }
        for (key, history) in histories {
            for line in history.shifted(by: shift).lines(forKey: key) { line.append(to: &bytes) }
        }
    }
}

extension SavedRules {
    private static let amounts = 0..<1 << 50

    /// Takes in a line about the rules. Returns `false` for any other line.
    mutating func take(_ line: StateLine) -> Bool {
        let numbers = line.numbers
        let times = numbers.map { Time.nanoseconds($0) }
        switch (line.word, numbers.count) {
        case ("pace", 0):
            pace = line.text
        case ("adapted", 1) where (1..<1 << 50).contains(numbers[0]):
            histories[line.name, default: ScheduleHistory()].adaptedRate = 1e9 / Double(numbers[0])
        case ("next", 1):
            nextTurn = times[0]
        case ("turn", 5) where numbers[2...].allSatisfy(Self.amounts.contains):
            let turn = ScheduleHistory.Turn(
                cost: Cost(records: numbers[2], bytes: numbers[3], units: numbers[4]), ended: times[0],
                paceSettled: times[1])
            histories[line.name, default: ScheduleHistory()].turns.append(turn)
        case ("cost", 3) where numbers[2].magnitude < 1 << 50:
            histories[line.name]?.apply(Correction(turn: times[0], units: numbers[2]), paceSettled: times[1])
        case ("hold", 2) where Self.amounts.contains(numbers[1]):
            histories[line.name, default: ScheduleHistory()].hold = ScheduleHistory.Hold(
                until: times[0], streak: numbers[1])
        case ("window", let count) where count >= 2 && count % 2 == 0:
            let pairs = stride(from: 2, to: count, by: 2)
            guard let measure = Cost.Measure(rawValue: numbers[0]),
                pairs.allSatisfy({ Self.amounts.contains(numbers[$0 + 1]) })
            else { return false }
            let usage = ScheduleHistory.Usage(
                measure: measure, period: times[1], times: pairs.map { times[$0] },
                amounts: pairs.map { numbers[$0 + 1] }, turnsCounted: 0)
            histories[line.name, default: ScheduleHistory()].add(usage)
        case ("period", 7) where (0..<1 << 60).contains(numbers[3]):
            guard let measure = Cost.Measure(rawValue: numbers[0]) else { return false }
            var usage = ScheduleHistory.Usage(
                measure: measure, period: times[1], times: [times[2]], amounts: [numbers[3]], turnsCounted: 0)
            usage.calendar = ScheduleHistory.CalendarPeriod(zone: numbers[4], count: numbers[5], end: times[6])
            histories[line.name, default: ScheduleHistory()].add(usage)
        default:
            return false
        }
        return true
    }

    mutating func shift(by shift: Time) {
        nextTurn = nextTurn.map { $0 + shift }
        for index in histories.values.indices { histories.values[index] = histories.values[index].shifted(by: shift) }
    }
}

extension ScheduleHistory {
    /// Each window stands after the turns that it has already counted.
    fileprivate func lines(forKey key: [UInt8]?) -> [StateLine] {
        var lines: [StateLine] = []
        for count in 0...turns.count {
            for usage in usages where usage.turnsCounted == count {
                let contents = zip(usage.times, usage.amounts).flatMap { [$0.nanoseconds, $1] }
                let period = usage.calendar.map { [$0.zone, $0.count, $0.end.nanoseconds] } ?? []
                let numbers = [usage.measure.rawValue, usage.period.nanoseconds] + contents + period
                lines.append(StateLine(period.isEmpty ? "window" : "period", name: key, numbers))
            }
            guard count < turns.count, case let turn = turns[count] else { break }
            let times = [turn.ended.nanoseconds, turn.paceSettled.nanoseconds]
            lines.append(StateLine("turn", name: key, times + [turn.cost.records, turn.cost.bytes, turn.cost.units]))
        }
        let paceSettled = correctedPace ?? turns.last?.paceSettled ?? .zero
        lines += corrections.map {
            StateLine("cost", name: key, [$0.turn.nanoseconds, paceSettled.nanoseconds, $0.units])
        }
        if let adaptedRate { lines.append(StateLine("adapted", name: key, [max(Int(1e9 / adaptedRate), 1)])) }
        guard let hold else { return lines }
        lines.append(StateLine("hold", name: key, [hold.until.nanoseconds, hold.streak]))
        return lines + (hold.cause.map { [StateLine("cause", name: $0.systemBytes)] } ?? [])
    }
}
