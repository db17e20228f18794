import Messages
import Records

/// Knows which records are done, so that a run releases only the others.
package protocol DoneRecords: AnyObject {
    /// Whether the input is known to be the job's own. The state is left as it is until then.
    var hasFoundPlace: Bool { get }

    /// Appends those of the next records that are still to do.
    /// - Throws: If the input differs from that of the earlier runs.
    func sift(_ parcel: Parcel, into toDo: inout [Parcel]) throws(Failure)
    /// - Parameter isWhole: Is `false` if a part of the input could not be read.
    /// - Throws: If the input has ended before it has matched that of the earlier runs.
    func noteEndOfInput(isWhole: Bool) throws(Failure)

    /// Whether a later run can get a record that this run leaves undone.
    func comesAgain(_ parcel: Parcel) -> Bool
    func noteSuccess(of parcel: Parcel)
    func noteDrop(of parcel: Parcel)
    /// - Returns: Those of the records that --undelivered has not saved in an earlier run.
    func noteFailure(of parcel: Parcel, because reason: String) -> [Parcel]
    /// Notes records that --undelivered has saved.
    func noteSaving(of parcel: Parcel)

    /// Notes what is worth writing only together with other changes, such as how far the input has been read.
    func noteStanding()
    /// Notes what is worth writing only because the run is about to wait or to end.
    func noteWait()
    /// Moves to another file what need not stand in the summary that is about to replace the journal.
    func shortenSummary()

    /// Makes the values of `PACE_ID`, which stay the same for a record from one run to the next.
    var keys: IdempotencyKeys { get }
}
