import Flow
import Records

/// The head of a pipeline: it numbers the records that are put into it, and publishes them on demand.
final class Feed: Publisher {
    private let ledger: Ledger
    private let downstream = Downstream()
    private var queue = RunQueue()
    private var completion: Completion?
    private var nextPosition = 1
    /// The number of bytes that have been put in.
    private(set) var offset = 0

    /// Is called when records have been taken, or the subscriber has cancelled.
    var onChange: () -> Void = {}

    init(ledger: Ledger) {
        self.ledger = ledger
    }

    var isOpen: Bool { downstream.isOpen && completion == nil }
    /// Whether the input has been read to its end.
    var isExhausted: Bool { if case .finished = completion { true } else { false } }
    /// The number of bytes that the subscriber has yet to take.
    var size: Int { queue.size }

    func put(_ runs: [Run], arrivedAt time: Duration) {
        for var run in runs {
            (run.position, run.offset, run.arrival) = (nextPosition, offset, time)
            nextPosition += run.count
            offset += run.size
            ledger.read(run)
            if isOpen { queue.append(run) } else { ledger.lose([run], .unsent) }
        }
        answer()
    }

    func finish(_ completion: Completion) {
        self.completion = completion
        answer()
    }

    func subscribe(_ subscriber: any Subscriber) {
        downstream.open(to: subscriber, from: self)
    }

    func request(_ demand: Demand) {
        downstream.ask(demand)
        answer()
    }

    func cancel() {
        downstream.close()
        ledger.lose(queue.remove(.unlimited), .unsent)
        onChange()
    }

    private func answer() {
        if let demand = downstream.demand, let offer = queue.first?.offer {
            downstream.answer(queue.remove(demand), or: offer)
            onChange()
        }
        downstream.lapse()
        if queue.isEmpty, let completion { downstream.end(completion) }
    }
}
