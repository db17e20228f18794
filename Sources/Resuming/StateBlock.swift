import Pacing
import Platform
import Records
import Units

/// A block of a state file that is about to be written.
struct StateBlock {
    private static let pieceSize = 64 << 10

    /// Is given for a block that tells everything anew.
    var kind: JobProgress.Kind?
    let entries: AnySequence<JobProgress.Entry>
    let rules: RulesToSave
    /// The time of the run and the machine's clocks, at one moment.
    let now: Time
    let present: MachineClocks

    /// Passes the bytes to `write` in pieces, so that a large block is never in memory as a whole.
    func write(with write: ([UInt8]) throws(SystemError) -> Void) throws(SystemError) {
        var bytes: [UInt8] = []
        var digest = Digest()
        bytes.reserveCapacity(512)
        if let kind { StateLine("input", name: Array(kind.rawValue.utf8)).append(to: &bytes) }
        func writeIfFull(_ bytes: inout [UInt8]) throws(SystemError) {
            guard bytes.count >= Self.pieceSize else { return }
            bytes.withUnsafeBytes { digest.add($0) }
            try write(bytes)
            bytes.removeAll(keepingCapacity: true)
        }
        for entry in entries {
            entry.line.append(to: &bytes)
            try writeIfFull(&bytes)
        }
        if !rules.isEmpty {
            let clocks = [present.uptime.nanoseconds, present.wall.nanoseconds]
            StateLine("clock", name: Array(present.boot.utf8), clocks).append(to: &bytes)
            try rules.appendLines(shiftedBy: present.uptime - now, to: &bytes, onGrowth: writeIfFull)
        }
        bytes.withUnsafeBytes { digest.add($0) }
        StateLine("end", [digest.value]).append(to: &bytes)
        try write(bytes)
    }
}
