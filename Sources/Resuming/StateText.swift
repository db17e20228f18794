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

    static let version = 2
    static let opening = opening(ofVersion: version)
    /// Each version only adds to the one before, so one parser reads them all.
    static let knownOpenings = (1...version).map(opening(ofVersion:))

    private(set) var progress: Progress?
    /// Its times are nanoseconds of uptime in the boot of `clocks`.
    private var savedRules = SavedRules()
    private var clocks: MachineClocks?
    /// How many bytes are whole blocks. What follows them was cut short by a crash.
    private(set) var soundSize = 0

    init(parsing bytes: [UInt8]) throws(Fault) {
        guard !Self.knownOpenings.contains(where: { $0.starts(with: bytes) }) else { return }
        let first = StateLine(parsing: bytes.prefix { $0 != .newline }.prefix(40))
        guard Self.knownOpenings.contains(where: { bytes.starts(with: $0) }) else {
            throw first?.word == "pace-state" && first?.numbers.first ?? 0 > Self.version ? .newer : .damaged
        }
        // A power cut can leave NULs where the last blocks should be.
        var rest = bytes.dropFirst(Self.opening.count).prefix { $0 != 0 }
        var (block, start) = ([StateLine](), rest.startIndex)
        while let end = rest.firstIndex(of: .newline) {
            guard let line = StateLine(parsing: rest[..<end]), StateLine.words.contains(line.word) else {
                throw .damaged
            }
            if line.word == "end" {
                guard line.numbers == [Digest(Array(bytes[start..<rest.startIndex])).value] else { throw .damaged }
                for line in exchange(&block, with: []) { try take(line) }
                (start, soundSize) = (end + 1, end + 1)
            } else {
                block.append(line)
            }
            rest = rest[(end + 1)...]
        }
        guard progress != nil || Self.isStartOfJob(block + [StateLine(parsing: rest)].compactMap { $0 }) else {
            throw .damaged
        }
    }

    private static func opening(ofVersion version: Int) -> [UInt8] { Array("pace-state \(version)\n".utf8) }

    /// Whether the lines of an unfinished block can be a job's first write. That write comes no later than right after
    /// the first record, so a block that has got further belongs to a file that was cut by something other than a crash.
    private static func isStartOfJob(_ lines: [StateLine]) -> Bool {
        lines.allSatisfy { $0.word != "reached" || $0.numbers.first ?? 0 <= 1 }
    }

    private mutating func take(_ line: StateLine) throws(Fault) {
        if line.word == "input", let kind = Progress.Kind(rawValue: line.text) {
            (progress, savedRules) = (Progress(kind: kind), SavedRules())
        } else if line.word == "clock", line.numbers.count == 2 {
            clocks = MachineClocks(
                boot: line.text, uptime: .nanoseconds(line.numbers[0]), wall: .nanoseconds(line.numbers[1]))
        } else if let entry = Progress.Entry(line), progress != nil {
            progress?.apply(entry)
        } else if !savedRules.take(line) {
            throw .damaged
        }
    }

    /// What the rules remember, on the clock of a run for which it is `now` at `present`. Within a boot the uptime
    /// tells how long ago that was, and across boots the wall clock does. It is never less than no time.
    func savedRules(at now: Duration, present: MachineClocks) -> SavedRules {
        guard let clocks else { return savedRules }
        let elapsed = clocks.boot == present.boot ? present.uptime - clocks.uptime : present.wall - clocks.wall
        return savedRules.shifted(by: now - max(elapsed, .zero) - clocks.uptime)
    }

    /// - Parameter kind: Is given for a block that tells everything.
    static func block(
        _ kind: Progress.Kind?, _ entries: [Progress.Entry], _ savedRules: SavedRules, at now: Duration,
        present: MachineClocks
    ) -> [UInt8] {
        var lines = (kind.map { [StateLine("input", name: Array($0.rawValue.utf8))] } ?? []) + entries.map(\.line)
        if !savedRules.histories.isEmpty {
            lines.append(
                StateLine(
                    "clock", name: Array(present.boot.utf8), [present.uptime.nanoseconds, present.wall.nanoseconds]))
            lines += savedRules.shifted(by: present.uptime - now).lines
        }
        var bytes: [UInt8] = []
        bytes.reserveCapacity(512)
        for line in lines { line.append(to: &bytes) }
        StateLine("end", [Digest(bytes).value]).append(to: &bytes)
        return bytes
    }
}
