import Flow
import Messages
import Pacing
import Platform
import Records

extension InputSettings {
    /// Shows the records of a regular file before the run, for as long as `take` returns true.
    func readAhead(in operand: String, on scheduler: any Scheduler, _ take: (Parcel) -> Bool) {
        let start = operand == "-" ? Descriptor.standardInput.offset ?? 0 : 0
        guard let whole = Excerpt(wholeOf: operand, from: start) else { return }
        let reader = Reader(whole, settings: self, on: scheduler, console: SilentMessenger()) {}
        try? reader.readRest { parcel, _ in take(parcel) && reader.failure == nil }
    }

    /// How many records without a time a replay has to allow for at the start. Regular files show whether a time in the
    /// given format comes at all, so that a wrong format is refused before any record has gone.
    package func longestPreamble(for replay: ReplaySettings, on scheduler: any Scheduler) -> Int {
        guard replay.format != nil, totalSize != nil else { return replay.longestPreamble }
        var hasTime = false
        for operand in operands where !hasTime {
            readAhead(in: operand, on: scheduler) { parcel in
                parcel.forEachRecord { hasTime = hasTime || replay.findsTime(in: $0.text) }
                return !hasTime
            }
        }
        return hasTime ? .max : 0
    }
}
