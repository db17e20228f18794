import Pacing
import Platform
import Records
import Timing
import Units

/// The text of a state file: its version, and then blocks of lines that each end in their digest. A block that opens
/// with `input` tells everything anew, and any other tells what has changed. pace-formats(5) describes it.
struct StateText {
    enum Fault: Error {
        case damaged
        case newer
    }

    static let version = 4
    static let versionLine = versionLine(ofVersion: version)
    /// Each version only adds to the one before, so one parser reads them all.
    static let knownVersionLines = (1...version).map(versionLine(ofVersion:))

    private(set) var progress: JobProgress?
    /// The times in these rules are uptimes in the boot that `clocks` names.
    private var savedRules = SavedRules()
    private var clocks: MachineClocks?
    /// The turn that had begun when the rules were last written.
    private var openTurn: [(key: [UInt8]?, turn: ScheduleHistory.Turn)] = []
    /// The key in the last `hold` line, to which a `cause` line refers.
    private var heldKey: [UInt8]?
    /// How many bytes are whole blocks. What follows them was cut short by a crash.
    private(set) var soundSize = 0

    /// - Parameter lost: A result that has not reached the disk. The progress is then that before the block which kept
    ///   the result. The turns of the later blocks still count.
    /// - Throws: A `Fault`, or the error of `source`.
    init(reading source: @escaping StateLines.Source, before lost: KeptResult? = nil) throws {
        let head = try source(0..<40)
        guard !Self.knownVersionLines.contains(where: { $0.starts(with: head) }) else { return }
        guard Self.knownVersionLines.contains(where: { head.starts(with: $0) }) else {
            let first = StateLine(parsing: head.prefix { $0 != .newline })
            throw first?.word == "pace-state" && first?.numbers.first ?? 0 > Self.version ? Fault.newer : .damaged
        }
        let layout = try Self.layout(of: source, lostLine: lost.map { SavedResults.Entry.kept($0).line })
        soundSize = layout.soundSize
        var lines = StateLines(of: source, from: layout.lastSummary)
        while case let start = lines.offset, start < soundSize, let text = try lines.next() {
            if !text.starts(with: "end ".utf8) { try take(Self.line(text), withProgress: start < layout.rollBack) }
        }
        // What follows the last whole block must look like the beginning of one.
        var isStartOfJob = true
        while let text = try lines.next() { isStartOfJob = try Self.mayBeInFirstWrite(Self.line(text)) && isStartOfJob }
        guard progress != nil || isStartOfJob && StateLine(parsing: lines.rest).map(Self.mayBeInFirstWrite) != false
        else {
            throw Fault.damaged
        }
    }

    /// Where the blocks that matter lie.
    private struct Layout {
        var lastSummary = StateText.versionLine.count
        /// The beginning of the first later block that counts a lost result.
        var rollBack = Int.max
        var soundSize = 0
    }

    /// Checks the digest of every whole block.
    private static func layout(of source: @escaping StateLines.Source, lostLine: StateLine?) throws -> Layout {
        var lost: [UInt8] = []
        lostLine?.append(to: &lost)
        var layout = Layout()
        var lines = StateLines(of: source, from: versionLine.count)
        var block = (start: lines.offset, digest: Digest(), isSummary: false, countsLost: false)
        while case let start = lines.offset, let text = try lines.next() {
            guard text.starts(with: "end ".utf8) else {
                text.withUnsafeBytes { block.digest.add($0) }
                if start == block.start { block.isSummary = text.starts(with: "input ".utf8) }
                if text.elementsEqual(lost) { block.countsLost = true }
                continue
            }
            guard try line(text).numbers == [block.digest.value] else { throw Fault.damaged }
            if block.isSummary {
                layout = Layout(lastSummary: block.start)
            } else if block.countsLost {
                layout.rollBack = min(layout.rollBack, block.start)
            }
            layout.soundSize = lines.offset
            block = (lines.offset, Digest(), false, false)
        }
        return layout
    }

    private static func line(_ text: ArraySlice<UInt8>) throws(Fault) -> StateLine {
        guard let line = StateLine(parsing: text.dropLast()), StateLine.words.contains(line.word) else {
            throw .damaged
        }
        return line
    }

    private static func versionLine(ofVersion version: Int) -> [UInt8] { Array("pace-state \(version)\n".utf8) }

    /// Whether a line of an unfinished block can belong to a job's first write. That write comes no later than right
    /// after the first record, so a block that has got further belongs to a file that was cut by something other than a
    /// crash.
    private static func mayBeInFirstWrite(_ line: StateLine) -> Bool {
        line.word != "reached" || line.numbers.first ?? 0 <= 1
    }

    private mutating func take(_ line: StateLine, withProgress: Bool) throws(Fault) {
        if line.word == "input", let kind = JobProgress.Kind(rawValue: line.text) {
            progress = JobProgress(kind: kind)
            (savedRules, openTurn) = (SavedRules(), [])
        } else if line.word == "clock", line.numbers.count == 2 {
            clocks = MachineClocks(
                boot: line.text, uptime: .nanoseconds(line.numbers[0]), wall: .nanoseconds(line.numbers[1]))
        } else if let entry = JobProgress.Entry(line), progress != nil {
            if withProgress { progress?.apply(entry) }
        } else if line.word == "cause" {
            savedRules.histories[heldKey]?.hold?.cause = line.text
        } else if line.word == "begun", let turn = ScheduleHistory.Turn(line.numbers) {
            openTurn.append((line.name, turn))
        } else {
            guard savedRules.take(line) else { throw .damaged }
            if line.word == "pace" { openTurn = [] }
            if line.word == "hold" { heldKey = line.name }
        }
    }

    mutating func dateBookmarks(at lastWritten: Int) { progress?.dateBookmarks(at: lastWritten) }

    /// Hands over what the rules remember, on the clock of a run for which it is `now` at `present`.
    /// Within one boot the uptime tells how much time has passed, and across boots the wall clock does. A clock that
    /// has been set back counts as no time having passed.
    mutating func takeSavedRules(at now: Time, present: MachineClocks) -> SavedRules {
        var saved = exchange(&savedRules, with: SavedRules())
        for (key, turn) in exchange(&openTurn, with: []) {
            saved.histories[key, default: ScheduleHistory()].turns.append(turn)
        }
        guard let clocks else { return saved }
        saved.noteEndOfRun(at: clocks.uptime)
        let elapsed = clocks.boot == present.boot ? present.uptime - clocks.uptime : present.wall - clocks.wall
        saved.shift(by: now - max(elapsed, .zero) - clocks.uptime)
        return saved
    }
}
