import Messages
import Records
import Resuming
import Units

/// The records from pipes that earlier runs have kept beside the state, in order.
struct KeptRecords {
    private let state: JobState
    private let syntax: Syntax
    private let console: any Messenger
    private var segments: ArraySlice<RecordSpool.Segment>
    /// The records of the present segment that have not been taken.
    private var parcels: ArraySlice<Parcel> = []
    /// A crash can leave a record in two segments, so only the records from this position on count.
    private var nextPosition = 0

    /// Gives up the owed records that were not kept, as after a kill in the middle of a read.
    init(in state: JobState, syntax: Syntax, console: any Messenger) {
        self.state = state
        self.syntax = syntax
        self.console = console
        segments = state.reading.pipeKeeper.spool.segments[...]
        let count = state.reading.pipeKeeper.untraceable(in: state.earlier).reduce(0) { $0 + state.reading.giveUp($1) }
        guard count > 0 else { return }
        console.report(
            Failure("\(count.counting("record")) from a pipe may be lost, because the last run could not keep them"))
    }

    var isFinished: Bool { parcels.isEmpty && segments.isEmpty }

    /// The next records that come before `position`, or `nil` if there are none.
    mutating func take(before position: Int, at now: Time) -> [Parcel]? {
        while parcels.isEmpty, let segment = segments.popFirst() { load(segment) }
        let taken = parcels.prefix { $0.position < position }
        parcels = parcels.dropFirst(taken.count)
        guard !taken.isEmpty else { return nil }
        return taken.map { parcel in
            var parcel = parcel.closed()
            parcel.arrival = now
            return parcel
        }
    }

    private mutating func load(_ segment: RecordSpool.Segment) {
        do {
            for var parcel in try state.reading.pipeKeeper.spool.records(in: segment, syntax: syntax) {
                _ = parcel.removeFirst(records: nextPosition - parcel.position)
                guard parcel.count > 0 else { continue }
                nextPosition = parcel.positions.upperBound
                parcels += state.earlier.undone(in: parcel)
            }
        } catch {
            console.report(
                Failure("records that are kept beside \(state.path) cannot be read until a later run: \(error)"))
        }
    }
}
