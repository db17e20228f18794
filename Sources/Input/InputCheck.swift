import Messages
import Platform
import Records
import Resuming

extension JobState {
    /// Checks before the run that regular files still hold the input that earlier runs read. Owed records must not be
    /// sent if the input turns out to differ at a later place. They may themselves have been edited.
    package func check(_ settings: InputSettings, on loop: EventLoop) throws(Failure) {
        guard settings.totalSize != nil, !earlier.owed.isEmpty else { return }
        var fingerprinter = Fingerprinter(after: earlier, table: settings.table, allowsEdits: true)
        var position = 1
        var isSame = true
        let start = Descriptor.standardInput.offset
        defer { if settings.operands.contains("-") { start.map(Descriptor.standardInput.seek) } }
        for operand in settings.operands where isSame && !fingerprinter.hasMatched {
            let input = try naming(FileInput.name(of: operand)) { try FileInput(operand: operand, .read, on: loop) {} }
            let reader = Reader(input, settings: settings, on: loop, console: SilentMessenger()) {}
            try naming(input.name) {
                try reader.readRest { parcel, _ in
                    var parcel = parcel
                    var undone: [Parcel] = []
                    parcel.position = position
                    position += parcel.count
                    isSame = fingerprinter.take(parcel, undone: &undone)
                    return isSame && !fingerprinter.hasMatched
                }
            }
            if !fingerprinter.hasMatched, let failure = reader.failure { throw failure }
        }
        guard fingerprinter.hasMatched else { throw advice.mismatch(among: fingerprinter.suspects, with: earlier) }
        mend(fingerprinter.edits)
    }
}
