import Pacing
import Platform
import Records

/// The text of a state file: its version, and then blocks of lines that each end in their digest. A block that opens
/// with `input` tells everything anew, and any other tells what has changed. pace-formats(5) describes it.
struct StateText {
    enum Fault: Error {
        case damaged
        case newer
    }

    static let version = 3
    static let opening = opening(ofVersion: version)
    /// Each version only adds to the one before, so one parser reads them all.
    static let knownOpenings = (1...version).map(opening(ofVersion:))

    private(set) var progress: Progress?
    /// The times in these rules are uptimes in the boot that `clocks` names.
    private var savedRules = SavedRules()
    private var clocks: MachineClocks?
    /// The key in the last `hold` line, to which a `cause` line refers.
    private var heldKey: [UInt8]?
    /// How many bytes are whole blocks. What follows them was cut short by a crash.
    private(set) var soundSize = 0

    /// - Parameter lost: A result that has not reached the disk. The progress is then that before the block which kept
    ///   the result. The turns of the later blocks still count.
    init(parsing bytes: [UInt8], before lost: KeptResult? = nil) throws(Fault) {
        guard !Self.knownOpenings.contains(where: { $0.starts(with: bytes) }) else { return }
        let first = StateLine(parsing: bytes.prefix { $0 != .newline }.prefix(40))
        guard Self.knownOpenings.contains(where: { bytes.starts(with: $0) }) else {
            throw first?.word == "pace-state" && first?.numbers.first ?? 0 > Self.version ? .newer : .damaged
        }
        // A power cut can leave NULs where the last blocks should be.
        let body = bytes.dropFirst(Self.opening.count).prefix { $0 != 0 }
        var rest = body
        var blockStart = body.startIndex
        var isRolledBack = false
        while let end = rest.firstIndex(of: .newline) {
            if rest.starts(with: "end ".utf8) {
                let block = body[blockStart..<rest.startIndex]
                var digest = Digest()
                block.withUnsafeBytes { digest.add($0) }
                guard try Self.line(rest[..<end]).numbers == [digest.value] else { throw .damaged }
                let texts = block.split(separator: .newline)
                if block.starts(with: "input ".utf8) {
                    isRolledBack = false
                } else if let lost, !isRolledBack {
                    isRolledBack = texts.contains {
                        StateLine(parsing: $0).flatMap(SavedResults.Entry.init) == .kept(lost)
                    }
                }
                for text in texts { try take(Self.line(text), withProgress: !isRolledBack) }
                blockStart = end + 1
                soundSize = blockStart
            }
            rest = rest[(end + 1)...]
        }
        // What follows the last whole block must look like the beginning of one.
        var unfinished: [StateLine] = []
        for text in body[blockStart..<rest.startIndex].split(separator: .newline) {
            unfinished.append(try Self.line(text))
        }
        guard progress != nil || Self.isStartOfJob(unfinished + [StateLine(parsing: rest)].compactMap { $0 }) else {
            throw .damaged
        }
    }

    private static func line(_ text: ArraySlice<UInt8>) throws(Fault) -> StateLine {
        guard let line = StateLine(parsing: text), StateLine.words.contains(line.word) else { throw .damaged }
        return line
    }

    private static func opening(ofVersion version: Int) -> [UInt8] { Array("pace-state \(version)\n".utf8) }

    /// Whether the lines of an unfinished block can be a job's first write. That write comes no later than right after
    /// the first record, so a block that has got further belongs to a file that was cut by something other than a crash.
    private static func isStartOfJob(_ lines: [StateLine]) -> Bool {
        lines.allSatisfy { $0.word != "reached" || $0.numbers.first ?? 0 <= 1 }
    }

    private mutating func take(_ line: StateLine, withProgress: Bool) throws(Fault) {
        if line.word == "input", let kind = Progress.Kind(rawValue: line.text) {
            progress = Progress(kind: kind)
            savedRules = SavedRules()
        } else if line.word == "clock", line.numbers.count == 2 {
            clocks = MachineClocks(
                boot: line.text, uptime: .nanoseconds(line.numbers[0]), wall: .nanoseconds(line.numbers[1]))
        } else if let entry = Progress.Entry(line), progress != nil {
            if withProgress { progress?.apply(entry) }
        } else if line.word == "cause" {
            savedRules.histories[heldKey]?.hold?.cause = line.text
        } else {
            guard savedRules.take(line) else { throw .damaged }
            if line.word == "hold" { heldKey = line.name }
        }
    }

    /// Hands over what the rules remember, on the clock of a run for which it is `now` at `present`.
    /// Within one boot the uptime tells how much time has passed, and across boots the wall clock does. A clock that
    /// has been set back counts as no time having passed.
    mutating func takeSavedRules(at now: Duration, present: MachineClocks) -> SavedRules {
        var saved = exchange(&savedRules, with: SavedRules())
        guard let clocks else { return saved }
        let elapsed = clocks.boot == present.boot ? present.uptime - clocks.uptime : present.wall - clocks.wall
        saved.shift(by: now - max(elapsed, .zero) - clocks.uptime)
        return saved
    }

    /// - Parameter kind: Is given for a block that tells everything anew.
    static func block(
        _ kind: Progress.Kind?, _ entries: [Progress.Entry], _ savedRules: RulesToSave, at now: Duration,
        present: MachineClocks
    ) -> [UInt8] {
        var bytes: [UInt8] = []
        bytes.reserveCapacity(512)
        if let kind { StateLine("input", name: Array(kind.rawValue.utf8)).append(to: &bytes) }
        for entry in entries { entry.line.append(to: &bytes) }
        if !savedRules.isEmpty {
            let clocks = [present.uptime.nanoseconds, present.wall.nanoseconds]
            StateLine("clock", name: Array(present.boot.utf8), clocks).append(to: &bytes)
            savedRules.appendLines(shiftedBy: present.uptime - now, to: &bytes)
        }
        StateLine("end", [Digest(bytes).value]).append(to: &bytes)
        return bytes
    }
}
