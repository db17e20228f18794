import Units

@testable import Pacing
@testable import Platform
@testable import Resuming

extension StateText {
    init(parsing bytes: [UInt8]) throws {
        try self.init { Array(bytes[$0.clamped(to: bytes.indices)]) }
    }

    static func block(
        _ kind: Resuming.JobProgress.Kind, _ entries: some Sequence<Resuming.JobProgress.Entry>, _ rules: RulesToSave,
        at now: Time, present: MachineClocks
    ) -> [UInt8] {
        var bytes: [UInt8] = []
        try? StateBlock(kind: kind, entries: AnySequence(Array(entries)), rules: rules, now: now, present: present)
            .write { bytes += $0 }
        return bytes
    }
}
