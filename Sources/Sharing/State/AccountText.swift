/// The text in which a store keeps one account. pace-formats(5) describes the format.
struct AccountText: Equatable {
    /// Why a stored text cannot be read.
    enum Fault: Error {
        case damaged
        case newer
    }

    /// The readings of the machine's clocks when a file was written. A file counts time on a clock of its own, and
    /// `time` is what that clock read at the same moment.
    struct Anchor: Equatable {
        var boot: String
        var uptime: Microseconds
        var wall: Microseconds
        var time: Microseconds
    }

    static let format = "pace-turns"
    static let version = 2
    /// The format in which version 1 kept all accounts other than the general one.
    static let oldFormat = "pace-beside"

    /// Whether the text was read in version 1. It is always written in the present version.
    private(set) var isOld = false
    /// Only a file has an anchor. In Redis, all times are on the server's clock.
    var anchor: Anchor?
    var state = SharedState()

    var bytes: [UInt8] {
        var text = "\(Self.format) \(Self.version)\n"
        if let anchor { text += "clock \(anchor.boot) \(anchor.uptime) \(anchor.wall) \(anchor.time)\n" }
        text += "last \(state.last)\n"
        if state.hold > 0 { text += "hold \(state.hold)\n" }
        if state.keptUntil > 0 { text += "keep \(state.keptUntil)\n" }
        for entry in state.entries {
            let marks = entry.marks.map { " \($0.time) \($0.amount)" }.joined()
            text += "\(entry.rule.text) \(entry.used)\(marks)\n"
        }
        for waiter in state.queue { text += "waiter \(waiter.caller) \(waiter.expiry)\n" }
        for receipt in state.receipts { text += "receipt \(receipt.ticket) \(receipt.time)\n" }
        return Array((text + "end\n").utf8)
    }
}

extension AccountText {
    init(parsing bytes: [UInt8], hasClock: Bool) throws(Fault) {
        var lines = bytes.split(separator: UInt8(ascii: "\n"))
            .map { $0.split(separator: UInt8(ascii: " ")).map { Substring(decoding: $0, as: UTF8.self) } }[...]
        let format = lines.first?.first == Self.oldFormat[...] ? Self.oldFormat : Self.format
        let version = try Self.numbers(after: [format[...]], in: lines.popFirst(), count: 1)[0]
        guard version <= Self.version else { throw .newer }
        guard version > 0 else { throw .damaged }
        isOld = version < Self.version
        guard lines.popLast() == ["end"] else { throw .damaged }
        if hasClock {
            guard let clock = lines.popFirst(), clock.count > 1 else { throw .damaged }
            let clocks = try Self.numbers(after: ["clock", clock[1]], in: clock, count: 3)
            anchor = Anchor(boot: String(clock[1]), uptime: clocks[0], wall: clocks[1], time: clocks[2])
        }
        state.last = try Self.numbers(after: ["last"], in: lines.popFirst(), count: 1)[0]
        for line in lines { try take(line) }
    }

    private mutating func take(_ line: [Substring]) throws(Fault) {
        switch line.first {
        case "hold":
            state.hold = try Self.numbers(after: ["hold"], in: line, count: 1)[0]
        case "keep":
            state.keptUntil = try Self.numbers(after: ["keep"], in: line, count: 1)[0]
        case "waiter":
            let numbers = try Self.numbers(after: ["waiter"], in: line, count: 2)
            state.queue.append(SharedState.Waiter(caller: numbers[0], expiry: numbers[1]))
        case "receipt":
            let numbers = try Self.numbers(after: ["receipt"], in: line, count: 2)
            state.receipts.append(SharedState.Receipt(ticket: numbers[0], time: numbers[1]))
        default:
            guard let rule = SharedRule(words: line.prefix(4)) else { throw .damaged }
            state.entries.append(try Self.entry(rule, numbers: Self.numbers(after: Array(line.prefix(4)), in: line)))
        }
    }

    /// Reads the numbers that follow a rule: the time of its last use, and then a time and an amount for each mark. A
    /// pace has at least one mark, and a calendar has two.
    private static func entry(_ rule: SharedRule, numbers: [Int]) throws(Fault) -> RuleHistory {
        guard numbers.count % 2 == 1, rule.isLimit || numbers.count >= 3, rule.kind != .calendar || numbers.count == 5
        else { throw .damaged }
        let marks = stride(from: 1, to: numbers.count, by: 2).map {
            RuleHistory.Mark(time: numbers[$0], amount: numbers[$0 + 1])
        }
        guard marks.reduce(0, { min($0 + $1.amount, 1 << 53) }) < 1 << 53 else { throw .damaged }
        return RuleHistory(rule: rule, used: numbers[0], marks: marks)
    }

    /// Returns the numbers that follow the words `head` in `line`. The line is damaged if it holds anything else, or if
    /// `count` is given and the line has more or fewer numbers.
    private static func numbers(after head: [Substring], in line: [Substring]?, count: Int? = nil) throws(Fault)
        -> [Int]
    {
        guard let line, line.starts(with: head) else { throw .damaged }
        let numbers = line.dropFirst(head.count).compactMap { Int($0) }.filter((0..<1 << 56).contains)
        guard numbers.count == line.count - head.count else { throw .damaged }
        if let count, numbers.count != count { throw .damaged }
        return numbers
    }
}
