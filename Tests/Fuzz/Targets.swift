import Platform
import Timing
import Units

@testable import CommandLine
@testable import Commands
@testable import Pacing
@testable import Records
@testable import Resuming
@testable import Sharing

/// One target for each parser. Besides not crashing, each checks what must hold for any input.
enum Target: String, CaseIterable {
    case arguments, quantities, framings, utf16, stamps, logtimes, tables, paths, control, resp, state, job, responses
    case answers

    func run(_ bytes: [UInt8]) {
        switch self {
        case .arguments: parseArguments(bytes.split(separator: .newline).map { String(systemBytes: $0) })
        case .quantities: parseQuantities(String(systemBytes: bytes))
        case .framings: frame(bytes)
        case .utf16: decode(bytes)
        case .stamps: stamp(bytes)
        case .logtimes: readTimes(bytes.split(separator: .newline).map(Array.init))
        case .tables: readTable(bytes)
        case .paths: findPath(bytes)
        case .control: _ = try? ControlCommand(line: bytes)
        case .resp: parseReply(bytes)
        case .state: parseState(bytes)
        case .job: parseJob(bytes)
        case .responses: readResponse(bytes)
        case .answers: readAnswers(bytes)
        }
    }
}

private let chosen = Target(rawValue: ThisProcess.variable("TARGET") ?? "")!

@_cdecl("LLVMFuzzerTestOneInput")
public func testOneInput(_ start: UnsafeRawPointer, _ count: Int) -> CInt {
    chosen.run(Array(UnsafeRawBufferPointer(start: start, count: count)))
    return 0
}

private func parseArguments(_ words: [String]) {
    // Patterns go to libc's compiler, which is not ours to test and can be made to take any amount of memory.
    guard
        !words.contains(where: { ["--key", "--record-start"].contains(String($0.unicodeScalars.prefix { $0 != "=" })) })
    else { return }
    do {
        guard case .stream(let settings) = try Arguments(parsing: words).checked() else { return }
        var rules = settings.plan.rules
        rules.ramp = rules.ramp?.running(true, from: .zero)
        takeTurns(under: rules)
        let now = 1_800_000_000
        // The clocks go forward by an hour soon after now.
        var timetable = settings.plan.timetable
        timetable?.zone = Zone(rule: "AAA-1BBB,14/11,200/3")!
        let period = timetable?.period(at: now)
        precondition(period?.times.contains(now) != false)
    } catch {
        precondition(!error.message.asMessage.utf8.dropLast().contains { $0 < .space })
    }
}

private func parseQuantities(_ text: String) {
    precondition(String(systemBytes: text.systemBytes) == text)
    if let duration = try? Time(parsing: text) {
        precondition((try? Time(parsing: duration.spelled)) == duration)
    }
    _ = (try? Int(count: text), try? Int(size: text), try? Jitter(parsing: text), try? Double(speed: text))
    _ = try? [UInt8](unescaping: text)
    guard let quota = try? Quota(parsing: text) else { return }
    precondition((try? Quota(parsing: quota.spelled)) == quota)
    takeTurns(under: Rules(pace: .rate(quota), limits: [quota]))
}

/// Rules that were accepted must let a record go at the time that they name.
private func takeTurns(under rules: Rules) {
    var schedule = Schedule(rules, seed: 0)
    let claim = Claim(Cost(records: 1, bytes: 1, units: 1), since: .zero)
    for _ in 0..<3 {
        let now = schedule.earliest(for: claim)
        precondition(schedule.allowance(for: claim, at: now).records > 0)
        schedule.spend(Charge(claim, cost: claim.cost, ended: now))
    }
}

private func pieces(of bytes: ArraySlice<UInt8>, size: Int) -> [[UInt8]] {
    stride(from: bytes.startIndex, to: bytes.endIndex, by: size).map { Array(bytes[$0...].prefix(size)) }
}

/// The first six bytes choose the framing, its limit and the size of the reads.
private func frame(_ bytes: [UInt8]) {
    guard bytes.count > 6 else { return }
    let syntax = bytes[0] & 4 == 0 ? Syntax.lines : Syntax(delimiter: Array(bytes[3...3 + Int(bytes[0] >> 3) % 3]))
    let framing: any Framing =
        switch bytes[0] & 3 {
        case 0: SizedFraming(size: Int(bytes[3]) + 1)
        case 1: MultilineFraming(syntax, reach: 8) { $0.prefix(8).last == bytes[5] }
        case 2: RowFraming(.lines, separators: [[0x2C]])
        default: DelimitedFraming(syntax)
        }
    let results = [bytes.count, Int(bytes[1] % 9) + 1].map { size in
        var framer = Framer(framing, longestRecord: Int(bytes[2]) + 1)
        var runs = pieces(of: bytes[6...], size: size).map { piece in
            framer.append(piece)
            return framer.frame()
        }
        runs.append(framer.frameAtPause(isEnd: true))
        var records: [[UInt8]] = []
        for case var run? in runs {
            while let part = run.removeFirst(records: 3, bytes: 300) {
                part.forEachRecord { records.append(Array($0.bytes)) }
            }
        }
        precondition(records.joined() + Array(framer.pending) == Array(bytes[6...]))
        return records
    }
    precondition(results[0] == results[1])
}

private func decode(_ bytes: [UInt8]) {
    guard let fresh = TextBeginning(Array(bytes.prefix(4))).decoder else { return }
    let texts = [bytes.count, 1, 3].map { size in
        var decoder = fresh
        return pieces(of: bytes[...], size: size).flatMap { decoder.decode($0) } + decoder.finish()
    }
    precondition(Set(texts).count == 1 && String(validating: texts[0], as: UTF8.self) != nil)
}

nonisolated(unsafe) private let calendar = WallClock(for: try! EventLoop())

private func stamp(_ bytes: [UInt8]) {
    var output: [UInt8] = []
    try? StampPattern(bytes).append(.seconds(1_800_000_000.5), calendar: calendar, to: &output)
}

/// The first line is tried as a pattern, and all lines as a log.
private func readTimes(_ lines: [[UInt8]]) {
    let given = lines.first.flatMap { TimePattern(String(systemBytes: $0)) }.map(TimeFormat.init)
    let field =
        lines.count % 3 == 0
        ? Field(.number(2), typed: "2", cells: Cells(separator: lines.count % 2 == 0 ? nil : [0x2C]))
        : nil
    let choice = TimeChoice(sample: Array(lines.prefix(4)), format: given, field: field)
    guard var reader = choice.reader else { return precondition(!choice.objection(atSpeed: 1).isEmpty) }
    precondition(choice.description != nil)
    var replay = Replay()
    replay.speed = 1e-6
    for line in lines {
        guard let found = line.withUnsafeBytes({ reader.read($0) }) else { continue }
        let before = replay.offset
        _ = replay.advance(to: found.time, opensFile: false)
        precondition(
            replay.offset >= before
                && line.withUnsafeBytes { TimeReader.leadingSize(of: found, in: $0) } ?? 0 <= line.count)
    }
}

private func readTable(_ bytes: [UInt8]) {
    let field = Field(.column("a"), typed: "a", cells: Cells(separator: nil))
    let table = Table(separator: nil, fields: bytes.count % 2 == 0 ? [field] : [])
    bytes.withUnsafeBytes { text in
        guard let opening = try? table.open(text, isAtEnd: true), let header = table.header else { return }
        precondition(opening.size <= text.count && !header.names.isEmpty)
        Parcel(copying: Array(text[opening.size...])).forEachRecord { _ = field.value(in: $0) }
        _ = (table.isEmpty(text), table.beginsWithRecord(text, isAtEnd: true))
    }
}

/// The first line is a path, and the rest a record. What is found must be JSON by itself.
private func findPath(_ bytes: [UInt8]) {
    let parts = bytes.split(separator: .newline, maxSplits: 1).map(Array.init)
    guard parts.count == 2, let path = JSONPath(parts[0]) else { return }
    parts[1].withUnsafeBytes { text in
        Parcel(copying: parts[1]).forEachRecord {
            _ = Field(.path(path), typed: "", cells: Cells(separator: nil)).objection(to: $0)
        }
        guard let range = JSONMemo().range(of: path, in: text) else { return }
        var scanner = JSONScanner(text.part(range))
        precondition(scanner.skipValue() && scanner.peek() == nil)
    }
}

private func parseReply(_ bytes: [UInt8]) {
    if let location = RedisLocation(String(systemBytes: bytes)) {
        precondition(RedisLocation(location.description)?.password == [])
    }
    var rest = bytes[...]
    guard let value = try? RESP.take(from: &rest) else { return }
    _ = TurnScript.decision(in: value, accounts: 1)
    var unfinished = bytes[..<(rest.startIndex - 1)]
    precondition(try! RESP.take(from: &unfinished) == nil)
}

private func parseState(_ bytes: [UInt8]) {
    guard let text = try? AccountText(parsing: bytes, hasClock: true), let now = text.anchor?.time else {
        return
    }
    precondition((try? AccountText(parsing: text.bytes, hasClock: true))?.state == text.state)
    let rules = text.state.entries.prefix(1).map(\.rule)
    var request = TurnRequest(
        caller: 1, rules: rules, keyRules: [], key: nil, cost: Cost(records: 1, bytes: 9, units: 99))
    (request.lead, request.joinsQueue, request.ticket) = (SharedState.longestLead, true, 1)
    var states = [text.state]
    _ =
        NameStatus(of: "x", Survey(items: [Survey.Item(key: nil, state: text.state, now: now)]), slots: SlotCensus())
        .json
    let longest =
        text.state.entries.map {
            max($0.rule.lifetime, $0.rule.measure == .records && $0.rule.kind != .calendar ? 0 : $0.expiry - now)
        }.max() ?? 0
    let wait = states.decide(request, on: [StoreTime(now: now, wall: now)]).wait
    precondition((0...max(longest + SharedState.longestLead, text.state.hold - now)).contains(wait))
}

/// However a response is cut it is the same, and its wait is within bounds.
private func readResponse(_ bytes: [UInt8]) {
    let responses = [max(bytes.count, 1), 3].map { size in
        var response = ResponseLog()
        for piece in pieces(of: bytes[...], size: size) { response.take(piece) }
        response.endLine()
        return response
    }
    let wait = NamedWaits(in: responses[0].last, at: .seconds(1_800_000_000)).afterRefusal ?? .zero
    precondition(responses[0] == responses[1] && (.zero ... .seconds(366 * 86400)).contains(wait))
}

/// However a worker's output is cut, the same requests are answered, each at most once and with the same verdict.
private func readAnswers(_ bytes: [UInt8]) {
    let verdicts = [max(bytes.count, 1), 3].map { size in
        var reader = AnswerReader(longestAnswer: 2000)
        var open: Set = [1, 2, 3]
        var verdicts: [String] = []
        func take(_ harvest: AnswerReader.Harvest) {
            for (seq, verdict) in harvest.answers {
                precondition(open.remove(seq) != nil && (verdict.status == 0) == (verdict.fault == nil))
                verdicts.append("\(seq) \(verdict.output) \(Judge().ruling(on: verdict, at: .seconds(1_800_000_000)))")
            }
        }
        for piece in pieces(of: bytes[...], size: size) {
            take(piece.withUnsafeBytes { reader.take($0, isOpen: open.contains) })
        }
        take(reader.finish(isOpen: open.contains))
        return verdicts
    }
    precondition(verdicts[0] == verdicts[1])
    var short = AnswerReader(longestAnswer: 20)
    precondition(bytes.withUnsafeBytes { short.take($0) { $0 == 1 } }.answers.count <= 1)
}

/// The bytes are tried as a file, and as one block with the right digest. What is read must be written alike.
private func parseJob(_ bytes: [UInt8]) {
    _ = try? StateText(parsing: bytes)
    _ = RecordGroup.parse(bytes)
    var file = StateText.versionLine + bytes
    StateLine("end", [Digest(bytes).value]).append(to: &file)
    guard var text = try? StateText(parsing: file), let progress = text.progress else { return }
    // A summary grows with its records. Only a forged digest, as here, can claim billions of them in one line.
    guard (progress.owed.ranges + progress.failed.ranges).allSatisfy({ $0.count < 1 << 20 }) else { return }
    let clocks = MachineClocks(boot: "b", uptime: .zero, wall: .zero)
    let savedRules = text.takeSavedRules(at: .zero, present: clocks)
    var schedule = Schedule(Rules(pace: .interval(.seconds(1)), limits: [Quota(5, per: .seconds(9))]), seed: 0)
    schedule.resume(from: savedRules.histories[nil] ?? ScheduleHistory(), isSamePace: bytes.count % 2 == 0, at: .zero)
    _ = schedule.earliest(for: Claim(.least, since: .zero))
    let again = StateText.block(progress.kind, progress.entries, .nothing, at: .zero, present: clocks)
    precondition((try? StateText(parsing: StateText.versionLine + again))?.progress?.owed == progress.owed)
}

extension StateText {
    init(parsing bytes: [UInt8]) throws {
        try self.init { Array(bytes[$0.clamped(to: bytes.indices)]) }
    }

    static func block(
        _ kind: JobProgress.Kind, _ entries: some Sequence<JobProgress.Entry>, _ rules: RulesToSave, at now: Time,
        present: MachineClocks
    ) -> [UInt8] {
        var bytes: [UInt8] = []
        try? StateBlock(kind: kind, entries: AnySequence(Array(entries)), rules: rules, now: now, present: present)
            .write { bytes += $0 }
        return bytes
    }
}
