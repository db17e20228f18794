/// The text of one account. pace-formats(5) describes it.
struct AccountText: Equatable {
    enum Fault: Error {
        case damaged
        case newer
    }

    /// What the clocks said when the file was written, and what time that was on the file's own axis.
    struct Anchor: Equatable {
        var boot: String
        var uptime: Microseconds
        var wall: Microseconds
        var time: Microseconds
    }

    static let version = 1

    let account: Account
    /// Only a file has one.
    var anchor: Anchor?
    var state = SharedState()

    var bytes: [UInt8] {
        var text =
            "\(account.format) \(Self.version)\n"
        if let anchor { text += "clock \(anchor.boot) \(anchor.uptime) \(anchor.wall) \(anchor.time)\n" }
        text += "last \(state.last)\n" + (state.hold > 0 ? "hold \(state.hold)\n" : "")
        for entry in state.entries {
            text += "\(entry.rule.text) \(entry.used)\(entry.marks.map { " \($0.time) \($0.amount)" }.joined())\n"
        }
        for waiter in state.queue { text += "waiter \(waiter.caller) \(waiter.expiry)\n" }
        // To a release that knows no receipts they are waiters that have expired.
        for receipt in state.receipts {
            text += "waiter \(receipt.ticket) \(max(receipt.time - SharedState.longestLead, 0))\n"
        }
        return Array((text + "end\n").utf8)
    }
}

extension AccountText {
    init(parsing bytes: [UInt8], of account: Account, hasClock: Bool) throws(Fault) {
        self.account = account
        var lines = bytes.split(separator: UInt8(ascii: "\n"))
            .map { $0.split(separator: UInt8(ascii: " ")).map { Substring(decoding: $0, as: UTF8.self) } }[...]
        let version = try Self.numbers(after: [account.format[...]], in: lines.popFirst(), count: 1)[0]
        guard version == Self.version else { throw version > Self.version ? .newer : .damaged }
        guard lines.popLast() == ["end"] else { throw .damaged }
        if hasClock {
            guard let clock = lines.popFirst(), clock.count > 1 else { throw .damaged }
            let clocks = try Self.numbers(after: ["clock", clock[1]], in: clock, count: 3)
            anchor = Anchor(boot: String(clock[1]), uptime: clocks[0], wall: clocks[1], time: clocks[2])
        }
        state.last = try Self.numbers(after: ["last"], in: lines.popFirst(), count: 1)[0]
        if account != .turns, lines.first?.first == "hold" {
            state.hold = try Self.numbers(after: ["hold"], in: lines.popFirst(), count: 1)[0]
        }
        for line in lines {
            if let rule = SharedRule(words: line.prefix(4)) {
                state.entries.append(
                    try Self.entry(rule, numbers: Self.numbers(after: Array(line.prefix(4)), in: line)))
            } else {
                let numbers = try Self.numbers(after: ["waiter"], in: line, count: 2)
                if numbers[0] < SharedState.firstTicket {
                    state.queue.append(SharedState.Waiter(caller: numbers[0], expiry: numbers[1]))
                } else {
                    state.receipts.append(
                        SharedState.Receipt(ticket: numbers[0], time: numbers[1] + SharedState.longestLead))
                }
            }
        }
    }

    private static func entry(_ rule: SharedRule, numbers: [Int]) throws(Fault) -> RuleHistory {
        guard numbers.count % 2 == 1, rule.isLimit || numbers.count == 3 else { throw .damaged }
        let marks = stride(from: 1, to: numbers.count, by: 2).map {
            RuleHistory.Mark(time: numbers[$0], amount: numbers[$0 + 1])
        }
        guard marks.reduce(0, { min($0 + $1.amount, 1 << 53) }) < 1 << 53 else { throw .damaged }
        return RuleHistory(rule: rule, used: numbers[0], marks: marks)
    }

    private static func numbers(after head: [Substring], in line: [Substring]?, count: Int? = nil) throws(Fault)
        -> [Int]
    {
        guard let line, line.starts(with: head) else { throw .damaged }
        let numbers = line.dropFirst(head.count).compactMap { Int($0) }.filter((0..<1 << 56).contains)
        guard numbers.count == line.count - head.count, numbers.count == count ?? numbers.count else { throw .damaged }
        return numbers
    }
}
