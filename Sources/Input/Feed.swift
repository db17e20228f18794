import Flow
import Pacing
import Records
import Resuming
import Units

/// The head of a pipeline: it numbers the records that are put into it, and passes them on at once. It keeps no
/// records, so a source reads only while the feed wants some.
package final class Feed: Publisher {
    private let ledger: Ledger
    private var subscriber: (any Subscriber)?
    private var demand: Demand?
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

    package func put(_ runs: [Run], arrivedAt time: Time) {
        publish(number(runs, arrivedAt: time))
    }

    package func finish(_ completion: Completion) {
        guard self.completion == nil else { return }
        self.completion =
            completion == .finished ? state?.noteEndOfInput().map(Completion.failed) ?? .finished : completion
        passOnEnd()
    }

    func noteNextFile() { subscriber?.noteFile(at: nextPosition) }
    func noteFiniteInput() { subscriber?.noteFiniteInput() }

    /// Gives the records their positions and byte offsets in the input, and their time of arrival.
    func number(_ runs: [Run], arrivedAt time: Time) -> [Run] {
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

    /// Passes records to the subscriber. The records must already have been numbered.
    /// - Parameter willSend: Is shown the records that no earlier run has settled, before any of them can be released.
    func publish(_ runs: [Run], willSend: ([Run]) -> Void = { _ in }) {
        guard let state, state.earlier.kind == .stream else {
            willSend(runs)
            return send(runs)
        }
        guard completion == nil else { return }
        var unsettled: [Run] = []
        do {
            for run in runs { try state.sift(run, unsettled: &unsettled) }
            ledger.bytesSkipped += runs.size - unsettled.size
            willSend(unsettled)
            send(unsettled)
        } catch {
            send(unsettled)
            finish(.failed(error))
        }
    }

    private func send(_ runs: [Run]) {
        for run in runs { ledger.read(run) }
        guard isOpen else { return ledger.leaveUnsent(runs) }
        guard !runs.isEmpty else { return }
        demand = nil
        subscriber?.receive(runs)
    }

    package func subscribe(_ subscriber: any Subscriber) {
        self.subscriber = subscriber
        subscriber.begin(self)
        passOnEnd()
    }

    package func request(_ demand: Demand) {
        self.demand = demand
        onChange()
    }

    package func cancel() {
        subscriber = nil
        onChange()
    }

    private func passOnEnd() {
        if let completion { subscriber.take()?.end(completion) }
    }
}
