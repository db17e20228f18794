import Timing
import Units

/// How large a release is meant to be, before any rule cuts it short.
struct Portions {
    /// How much time one piece of a copy stands for. Longer pieces would make the flow jerky, and shorter ones would
    /// cost more wake-ups.
    private static let lengthOfPiece = Time.milliseconds(20)

    /// The most that one turn carries, if that is more than one record.
    var batch: Cost?
    /// Whether each byte is a record, so that a batch is a piece of a copy.
    var copiesBytes = false
    /// Whether each release is one turn, rather than all the records that may go.
    var isByTurn = false
    var output = OutputLimits()

    func turn(under rules: Rules, isStepping: Bool, at start: Time) -> Cost {
        var wanted = isStepping ? .oneRecord : batch ?? .oneRecord
        if copiesBytes, let rate = rules.rate(at: start) {
            let piece = (rate * Self.lengthOfPiece.seconds).rounded()
            wanted.bytes = Int(min(max(piece, 1), Double(wanted.records)))
        }
        return wanted.capped(by: output.batch)
    }

    /// The most records that this many turns carry.
    func records(inTurns turns: Int) -> Int {
        let (records, isHuge) = max(turns, 0).multipliedReportingOverflow(by: batch?.records ?? 1)
        return isHuge ? .max : records
    }
}
