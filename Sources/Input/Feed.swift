import Flow
import Pacing
import Records
import Timing

/// The head of a pipeline: it numbers the records that are put into it, and publishes them on demand.
package final class Feed: Publisher {
    private let ledger: Ledger
    private var subscriber: (any Subscriber)?
    private var demand: Demand?
    private var queue = RunQueue()
    private var completion: Completion?
    private var nextPosition = 1
    /// The number of bytes that have been put in.
    package private(set) var offset = 0

    /// Is called when the feed may have come to want records, or stopped to.
    package var onChange: () -> Void = {}

    package init(ledger: Ledger) {
        self.ledger = ledger
    }

    package var isOpen: Bool { subscriber != nil && completion == nil }
    /// Whether the input has been read to its end.
    package var isExhausted: Bool { completion == .finished }
    /// What the subscriber has asked for and not been given.
    package var wanted: Demand? { isOpen ? demand : nil }

    package func put(_ runs: [Run], arrivedAt time: Duration) {
        for var run in runs {
            (run.position, run.offset, run.arrival) = (nextPosition, offset, time)
            nextPosition += run.count
            offset += run.size
            ledger.read(run)
            if isOpen { queue.append(run) } else { ledger.leaveUnsent([run]) }
        }
        answer()
    }

    package func finish(_ completion: Completion) {
        self.completion = completion
        answer()
    }

    package func subscribe(_ subscriber: any Subscriber) {
        self.subscriber = subscriber
        subscriber.begin(self)
    }

    package func request(_ demand: Demand) {
        self.demand = demand
        answer()
        onChange()
    }

    package func cancel() {
        subscriber = nil
        ledger.leaveUnsent(queue.remove(within: .unlimited))
        onChange()
    }

    private func answer() {
        if !queue.isEmpty, let demand = demand.take() {
            let runs = queue.remove(within: Cost(records: demand.records, bytes: demand.bytes))
            subscriber?.receive(runs.isEmpty ? queue.remove(within: .oneRecord) : runs)
        }
        if queue.isEmpty, let completion { subscriber.take()?.end(completion) }
    }
}
