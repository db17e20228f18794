import Messages
import Records

/// A source of records for one subscriber. Every publisher keeps these rules:
///
/// - **Asked first.** A request is answered at most once, and nothing but the end comes unasked.
/// - **Within demand.** The answer is one record or more, and no more than fit the demand.
/// - **The end comes last.** Good or bad, it comes once, after every record, and needs no request.
/// - **Cancel is final.** Nothing follows it.
package protocol Publisher: Subscription {
    func subscribe(_ subscriber: any Subscriber)
}

/// A subscriber's hold on its publisher.
package protocol Subscription: AnyObject {
    func request(_ demand: Demand)
    func cancel()
}

package protocol Subscriber: AnyObject {
    func begin(_ subscription: any Subscription)
    func receive(_ runs: [Run])
    func end(_ completion: Completion)
}

package enum Completion: Equatable, Sendable {
    case finished
    case failed(Failure)
}
