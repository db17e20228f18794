import Flow
import Records

/// What the pacer is told.
package enum Event {
    case arrived([Parcel])
    case inputEnded(Completion)
    /// An input file other than the first begins at this record position.
    case fileBegins(at: Int)
    /// All the input that is left could be read right now.
    case inputIsFinite
    /// The input has no more records, unless those that have come bring more.
    case inputRests
    /// The command of the release with this number has been started, which is when its turn counts.
    case begun(Int)
    case outcome(of: Int, Outcome)
    case storeAnswered(StoreAnswer)
    case clockRead(ClockReading)
    case ended(Ending)
}
