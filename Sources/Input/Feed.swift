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
    /// The job's saved state. The feed leaves out the records that earlier runs have settled.
    package let state: JobState?
    private(set) var nextPosition = 1
    /// The number of bytes that have been put in.
    package private(set) var offset = 0

    /// Is called when the feed may have started or stopped wanting records.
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
            completion == .finished ? state?.noteEndOfInput().map(Completion.failed) ?? .finished : completion
        serveDemand()
    }

    func noteNextFile() { subscriber?.noteFile(at: nextPosition) }
    func noteFiniteInput() { subscriber?.noteFiniteInput() }

    /// Gives the records their positions and byte offsets in the input, and their time of arrival.
    func number(_ runs: [Run], arrivedAt time: Duration) -> [Run] {
        var runs = runs
        for index in runs.indices {
            runs[index].position = nextPosition
            runs[index].offset = offset
            runs[index].arrival = time
            nextPosition += runs[index].count
            offset += runs[index].size
        }
        return runs
    }

    /// Queues records for the subscriber. The records must already have been numbered.
    /// - Parameter willQueue: Is shown the records that no earlier run has settled, before any of them can be released.
    func publish(_ runs: [Run], willQueue: ([Run]) -> Void = { _ in }) {
        guard let state, state.earlier.kind == .stream else {
            willQueue(runs)
            return enqueue(runs)
        }
        guard completion == nil else { return }
        var unsettled: [Run] = []
        do {
            for run in runs { try state.sift(run, unsettled: &unsettled) }
            ledger.bytesSkipped += runs.size - unsettled.size
            willQueue(unsettled)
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
        serveDemand()
    }

    package func subscribe(_ subscriber: any Subscriber) {
        self.subscriber = subscriber
        subscriber.begin(self)
    }

    package func request(_ demand: Demand) {
        self.demand = demand
        serveDemand()
        onChange()
    }

    package func cancel() {
        subscriber = nil
        ledger.leaveUnsent(queue.remove(within: .unlimited))
        onChange()
    }

    private func serveDemand() {
        if !queue.isEmpty, let demand = demand.take() {
            let runs = queue.remove(within: Cost(records: demand.records, bytes: demand.bytes))
            subscriber?.receive(runs.isEmpty ? queue.remove(within: .oneRecord) : runs)
        }
        if queue.isEmpty, let completion { subscriber.take()?.end(completion) }
    }
}
