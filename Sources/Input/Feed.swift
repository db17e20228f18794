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
    private var hasSentSinceRest = false
    private var isWhole = true
    package let state: JobState?
    /// Knows the records that the feed leaves out.
    package let done: (any DoneRecords)?
    private(set) var nextPosition = 1
    /// The number of bytes that have been put in.
    package private(set) var offset = 0

    /// Is called when the feed may have started or stopped wanting records.
    package var onChange: () -> Void = {}

    package init(ledger: Ledger, state: JobState? = nil, done: (any DoneRecords)? = nil) {
        self.ledger = ledger
        self.state = state
        self.done = done
        if let earlier = state?.earlier, earlier.kind != .stream { nextPosition = earlier.reached + 1 }
    }

    package var isOpen: Bool { subscriber != nil && completion == nil }
    /// Whether the input has been read to its end.
    package var isExhausted: Bool { completion == .finished }
    /// What the subscriber has asked for and not been given.
    package var wanted: Demand? { isOpen ? demand : nil }

    package func put(_ parcels: [Parcel], arrivedAt time: Time) {
        publish(number(parcels, arrivedAt: time))
    }

    package func finish(_ completion: Completion) {
        guard self.completion == nil else { return }
        do {
            if completion == .finished { try done?.noteEndOfInput(isWhole: isWhole) }
            self.completion = completion
        } catch {
            self.completion = .failed(error)
        }
        passOnEnd()
    }

    /// Says that there are no more records for now, if the subscriber has been given any since it was last told so. It then
    /// asks again when it has dealt with them.
    /// - Returns: Whether the subscriber has been told.
    func rest() -> Bool {
        guard exchange(&hasSentSinceRest, with: false) else { return false }
        demand = nil
        subscriber?.noteRest()
        return true
    }

    /// Notes that a part of the input is not read.
    func noteGap() { isWhole = false }
    func noteNextFile() { subscriber?.noteFile(at: nextPosition) }
    func noteFiniteInput() { subscriber?.noteFiniteInput() }

    /// Gives the records their positions and byte offsets in the input, and their time of arrival.
    func number(_ parcels: [Parcel], arrivedAt time: Time) -> [Parcel] {
        var parcels = parcels
        for index in parcels.indices {
            parcels[index].position = nextPosition
            parcels[index].offset = offset
            parcels[index].arrival = time
            nextPosition += parcels[index].count
            offset += parcels[index].size
        }
        return parcels
    }

    /// Passes records to the subscriber. The records must already have been numbered.
    /// - Parameter willSend: Is shown the records that no earlier run has done, before any of them can be released.
    func publish(_ parcels: [Parcel], willSend: ([Parcel]) -> Void = { _ in }) {
        guard let done else {
            willSend(parcels)
            return send(parcels)
        }
        var undone: [Parcel] = []
        do {
            for parcel in parcels { try done.sift(parcel, into: &undone) }
            ledger.skip(records: parcels.recordCount - undone.recordCount, bytes: parcels.size - undone.size)
            willSend(undone)
            send(undone)
        } catch {
            send(undone)
            finish(.failed(error))
        }
    }

    /// The records among some that will not be put in, without those that the feed would have left out.
    func withoutSkipped(_ parcel: Parcel) -> [Parcel] {
        var undone: [Parcel] = []
        return (try? done?.sift(parcel, into: &undone)) == nil ? [parcel] : undone
    }

    private func send(_ parcels: [Parcel]) {
        for parcel in parcels { ledger.read(parcel) }
        guard isOpen else { return ledger.leaveUnsent(parcels) }
        guard !parcels.isEmpty else { return }
        (demand, hasSentSinceRest) = (nil, true)
        subscriber?.receive(parcels)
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
