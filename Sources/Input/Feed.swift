import Flow
import Pacing
import Records
import Resuming
import Timing

/// The head of a pipeline: it numbers the records that are put into it, and publishes them on demand.
package final class Feed: Publisher {
    private let ledger: Ledger
    private var subscriber: (any Subscriber)?
    private var demand: Demand?
    private var queue = RunQueue()
    private var completion: Completion?
    /// What earlier runs have settled is left out.
    let state: JobState?
    private(set) var nextPosition = 1
    /// The number of bytes that have been put in.
    package private(set) var offset = 0

    /// Is called when the feed may have come to want records, or stopped to.
    package var onChange: () -> Void = {}

    package init(ledger: Ledger, state: JobState? = nil) {
        self.ledger = ledger
        self.state = state
        if let earlier = state?.earlier, earlier.kind != .stream { nextPosition = earlier.reached + 1 }
    }

    package var isOpen: Bool { subscriber != nil && completion == nil }
    /// Whether the input has been read to its end.
    package var isExhausted: Bool { completion == .finished }
    /// What the subscriber has asked for and not been given.
    package var wanted: Demand? { isOpen ? demand : nil }

    package func put(_ runs: [Run], arrivedAt time: Duration) {
        publish(number(runs, arrivedAt: time))
    }

    package func finish(_ completion: Completion) {
        guard self.completion == nil else { return }
        self.completion =
            completion == .finished ? state?.complaintAtEnd.map(Completion.failed) ?? .finished : completion
        answer()
    }

    func noteNextFile() { subscriber?.noteFile(at: nextPosition) }
    func noteFiniteInput() { subscriber?.noteFiniteInput() }

    /// Gives records the next places in the input.
    func number(_ runs: [Run], arrivedAt time: Duration) -> [Run] {
        var runs = runs
        for index in runs.indices {
            (runs[index].position, runs[index].offset, runs[index].arrival) = (nextPosition, offset, time)
            nextPosition += runs[index].count
            offset += runs[index].size
        }
        return runs
    }

    /// Takes records that have their places.
    func publish(_ runs: [Run]) {
        guard let state, state.earlier.kind == .stream else { return enqueue(runs) }
        guard completion == nil else { return }
        var unsettled: [Run] = []
        do {
            for run in runs { try state.sift(run, unsettled: &unsettled) }
            ledger.bytesSkipped += runs.size - unsettled.size
            enqueue(unsettled)
        } catch {
            enqueue(unsettled)
            finish(.failed(error))
        }
    }

    private func enqueue(_ runs: [Run]) {
        for run in runs {
            ledger.read(run)
            if isOpen { queue.append(run) } else { ledger.leaveUnsent([run]) }
        }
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
