import Records

/// A stage that hands records to one subscriber. Every publisher keeps these rules:
///
/// - **Asked first.** A request is answered at most once, and nothing but the end comes unasked.
/// - **Within demand.** The answer is the ready records that fit the demand or, if none does, an offer of the next.
/// - **Demand does not age.** A request that finds nothing ready is answered later, and then with an offer. So what
///   was allowed before a silence can never be spent after it.
/// - **The end comes last.** Good or bad, it comes once, after every record, and needs no request.
/// - **Cancel is final.** Nothing follows it.
package protocol Publisher: Subscription {
    func subscribe(_ subscriber: any Subscriber)
}

/// A subscriber's hold on its publisher.
package protocol Subscription: AnyObject {
    func request(_ demand: Demand)
    func cancel()
    /// Says that the subscriber is only busy for a moment, so that records should be held back rather than dropped.
    func setBusy(_ isBusy: Bool)
}

extension Subscription {
    /// Only a stage that drops records has a use for this.
    package func setBusy(_ isBusy: Bool) {}
}

package protocol Subscriber: AnyObject {
    func begin(_ subscription: any Subscription)
    func receive(_ answer: Answer)
    func end(_ completion: Completion)
}

package enum Answer {
    case offer(Offer)
    case records([Run])
}

package enum Completion {
    case finished
    case failed(any Error)
}

/// A publisher's side of its subscription, which sees to it that answers were asked for and that the end comes once.
package final class Downstream {
    private var subscriber: (any Subscriber)?
    /// The request that awaits its answer.
    package private(set) var demand: Demand?

    package init() {}

    package var isOpen: Bool { subscriber != nil }

    package func open(to subscriber: any Subscriber, from subscription: any Subscription) {
        self.subscriber = subscriber
        subscriber.begin(subscription)
    }

    package func ask(_ demand: Demand) {
        if isOpen { self.demand = demand }
    }

    /// Nothing is ready, so the request will be answered with an offer.
    package func lapse() {
        if demand != nil { demand = .offer }
    }

    /// Answers with `runs`, or with `offer` if there are none.
    package func answer(_ runs: [Run], or offer: Offer) {
        precondition(demand != nil, "an answer needs a request")
        demand = nil
        subscriber?.receive(runs.isEmpty ? .offer(offer) : .records(runs))
    }

    package func end(_ completion: Completion) {
        let leaving = subscriber
        close()
        leaving?.end(completion)
    }

    package func close() {
        subscriber = nil
        demand = nil
    }
}
