import Platform
import Records
import Units

/// Reads what a pipe holds at the end of a run, because that would die with pace.
struct PipeDrain {
    private static let readSize = 64 << 10
    private static let patienceForEndOfRecord = Time.milliseconds(100)

    let reader: Reader
    let pipe: Descriptor

    /// Passes the records to `take`. The pipe may never end, so this reads no further than the end of the record that is
    /// last in the pipe now.
    func drain(_ take: ([Parcel]) -> Void) {
        func read(upTo size: Int) -> Bool {
            guard !reader.isAtEnd, reader.failure == nil, let parcels = try? reader.read(upTo: size) else {
                return false
            }
            take(parcels)
            return true
        }
        for left in stride(from: pipe.unreadCount, to: 0, by: -Self.readSize) {
            _ = read(upTo: min(left, Self.readSize))
        }
        // A writer that the full pipe has stopped in the middle of a record now goes on.
        let deadline = WallClock.now + Self.patienceForEndOfRecord
        while reader.isInsideRecord {
            let patience = deadline - WallClock.now
            guard patience > .zero, pipe.wait(until: .readable, for: patience), read(upTo: 1) else { return }
        }
    }
}
