import Messages
import Records

/// A source of records for one subscriber. Every publisher keeps these rules:
///
/// - **Asked first.** The publisher answers each request at most once, and sends no records without a request.
/// - **Within demand.** An answer holds the records of one read or of one turn, and at least one record. Or the answer
///   is that the input rests.
/// - **The end comes last.** The publisher reports success or failure once, after the last record, without a request.
/// - **Cancel is final.** After `cancel`, the publisher sends nothing more.
package protocol Publisher: Subscription {
    func subscribe(_ subscriber: any Subscriber)
}

/// Lets a subscriber ask its publisher for records, or tell the publisher to stop.
package protocol Subscription: AnyObject {
    func request(_ demand: Demand)
    func cancel()
}

/// Receives the records that it requests from a publisher, and then the end of the stream.
package protocol Subscriber: AnyObject {
    func begin(_ subscription: any Subscription)
    func receive(_ parcels: [Parcel])
    /// The next of several files begins at this position.
    func noteFile(at position: Int)
    /// All the input that is left could be read right now.
    func noteFiniteInput()
    /// There are no more records for now. The subscriber asks again when nothing runs or waits.
    func noteRest()
    func end(_ completion: Completion)
}

/// How a stream of records ended.
package enum Completion: Equatable, Sendable {
    case finished
    case failed(Failure)
}
