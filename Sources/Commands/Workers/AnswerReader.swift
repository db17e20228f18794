import Messages
import Records

/// Divides what a worker prints into answers and other text, in bounded memory.
struct AnswerReader {
    /// What has come of some bytes.
    struct Harvest {
        var answers: [(seq: Int, verdict: Verdict)] = []
        /// The text for standard error.
        var strays: [UInt8] = []
        /// The failures that were reported for requests which await no answer.
        var lateFailures: [(seq: Int, reason: String)] = []
    }

    /// What becomes of the line that is being read.
    private enum Treatment {
        case held
        /// The line is long and no answer, so it is passed on in pieces.
        case passedOn
        /// The line is too long to hold, and may be an answer.
        case outlined(JSONOutline)
        /// The line is too long to hold, and has failed its attempt.
        case skipped
    }

    /// How much is held of a line that cannot be an answer, and how much is shown of an object that is too long to hold.
    private static let longestStray = 4096

    private let longestAnswer: Int
    private var treatment = Treatment.held
    private var held: [UInt8] = []

    init(longestAnswer: Int) {
        self.longestAnswer = longestAnswer
    }

    /// - Parameter isOpen: Says whether the request with this `seq` awaits an answer.
    mutating func take(_ bytes: Bytes, isOpen: (Int) -> Bool) -> Harvest {
        var harvest = Harvest()
        var start = 0
        while let end = bytes.find(.newline, from: start) {
            let line = bytes.part(start..<end)
            if held.isEmpty, case .held = treatment, line.count <= longestAnswer {
                Self.judge(line, isEnded: true, isOpen: isOpen, into: &harvest)
            } else {
                add(line, isOpen: isOpen, to: &harvest)
                endLine(isEnded: true, isOpen: isOpen, into: &harvest)
            }
            start = end + 1
        }
        if start < bytes.count { add(bytes.part(start..<bytes.count), isOpen: isOpen, to: &harvest) }
        return harvest
    }

    /// Takes the end of the output, where the last line may lack its newline.
    mutating func finish(isOpen: (Int) -> Bool) -> Harvest {
        var harvest = Harvest()
        if case .held = treatment, held.isEmpty { return harvest }
        endLine(isEnded: false, isOpen: isOpen, into: &harvest)
        return harvest
    }

    private mutating func add(_ piece: Bytes, isOpen: (Int) -> Bool, to harvest: inout Harvest) {
        switch treatment {
        case .held:
            held.append(bytes: piece)
            let mayBeAnswer = Self.opensObject(held.prefix(Self.longestStray))
            guard held.count > (mayBeAnswer ? longestAnswer : Self.longestStray) else { return }
            let beginning = exchange(&held, with: mayBeAnswer ? Array(held.prefix(Self.longestStray)) : [])
            treatment = mayBeAnswer ? .outlined(JSONOutline()) : .passedOn
            beginning.withUnsafeBytes { add($0, isOpen: isOpen, to: &harvest) }
        case .passedOn:
            harvest.strays.append(bytes: piece)
        case .outlined(var outline):
            outline.take(piece)
            // The attempt fails as soon as it is known, because the line may never end.
            guard let seq = outline.seq,
                harvest.awaits(seq, isOpen: isOpen)
            else {
                treatment = .outlined(outline)
                return
            }
            let flaw = "the worker's answer is longer than --max-record (\(longestAnswer.spelledAsSize))"
            harvest.answers.append((seq, Verdict(ofFlawedAnswer: flaw)))
            treatment = .skipped
        case .skipped:
            break
        }
    }

    private mutating func endLine(isEnded: Bool, isOpen: (Int) -> Bool, into harvest: inout Harvest) {
        let line = exchange(&held, with: [])
        switch exchange(&treatment, with: .held) {
        case .held: line.withUnsafeBytes { Self.judge($0, isEnded: isEnded, isOpen: isOpen, into: &harvest) }
        case .passedOn: harvest.strays.append(.newline)
        case .outlined: harvest.strays += line + "...\n".utf8
        case .skipped: break
        }
    }

    /// Half an answer from a worker that has died is no answer, so that the attempt fails for the true reason.
    private static func judge(_ line: Bytes, isEnded: Bool, isOpen: (Int) -> Bool, into harvest: inout Harvest) {
        let answer = WorkerAnswer(line)
        if let answer, answer.isWhole {
            guard !harvest.awaits(answer.seq, isOpen: isOpen) else {
                return harvest.answers.append((answer.seq, answer.verdict))
            }
            if let reason = answer.reportedFailure { harvest.lateFailures.append((answer.seq, reason)) }
        } else if isEnded, let seq = answer?.seq ?? seq(inInvalid: line), harvest.awaits(seq, isOpen: isOpen) {
            harvest.answers.append((seq, .ofInvalidAnswer))
        }
        harvest.strays.append(bytes: line)
        harvest.strays.append(.newline)
    }

    private static func seq(inInvalid line: Bytes) -> Int? {
        guard opensObject(line), !JSONValue.forEachMember(of: line, { _, _ in }) else { return nil }
        var outline = JSONOutline()
        outline.take(line)
        return outline.seq
    }

    private static func opensObject(_ text: some Sequence<UInt8>) -> Bool {
        text.first { !$0.isBlank && !"\u{FEFF}".utf8.contains($0) } == UInt8(ascii: "{")
    }
}

extension AnswerReader.Harvest {
    fileprivate func awaits(_ seq: Int, isOpen: (Int) -> Bool) -> Bool {
        isOpen(seq) && !answers.contains { $0.seq == seq }
    }
}
