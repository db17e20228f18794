import Flow
import Messages
import Records
import Timing
import Units

/// Where released records go. An output only delivers. The pacer decides when to deliver, how often to try, and what
/// follows.
package protocol Output: AnyObject {
    var limits: OutputLimits { get }
    var condition: OutputCondition { get }
    var availability: Availability { get }
    /// While too many results wait for an earlier record, the position of that record. No later record starts then.
    var awaitedPosition: Int? { get }
    /// Whether several outcomes have come at once, and more of them are about to be told. They are all taken before the
    /// next step, so that one write of the state serves for all.
    var hasFurtherOutcomes: Bool { get }
    /// Is called when any of the above changes outside a call to one of this protocol's methods.
    var onChange: () -> Void { get set }

    /// The bytes that precede the first record, such as a header, if no record has been written.
    var unwrittenLeadIn: [UInt8]? { get }

    /// Takes up what earlier runs have left. It is called before any record is read.
    func start()
    /// Tells the output of records that have been read. Each of them will be concluded.
    func noteRead(_ parcel: Parcel)
    /// Is called when a record is due while the output is available only on request.
    /// - Returns: Why the output will never be available, if so.
    func prepare() -> Failure?
    /// Is called when the pacer waits while no record is due. What `prepare` has reserved is then not needed.
    func standDown()
    /// Is called when the user has changed how many commands may run at once.
    func setJobs(_ count: Int)
    /// Begins the delivery at `release.start`, which may be microseconds away.
    func deliver(_ release: Release) -> Receipt
    /// Tells the output that there will be no further attempt with these records. The output enters them in the ledger,
    /// at once or when their result is safe.
    func conclude(_ settlement: Settlement, in ledger: any SettlementLog)
    /// Gives up on what is under way, and keeps its promises as soon as it can.
    func abort(for ending: Ending)
    /// Completes a delivery that the reader took just before it left.
    func noteReaderLeaving()
    /// Blocks until all that the output still holds has been written.
    /// - Parameter mayWait: Says whether to go on waiting for a reader that takes nothing.
    func close(after ending: Ending, mayWait: () -> Bool)
}

extension Output {
    package var availability: Availability { .now }
    package var awaitedPosition: Int? { nil }
    package var hasFurtherOutcomes: Bool { false }
    package var unwrittenLeadIn: [UInt8]? { nil }

    package func start() {}
    package func noteRead(_ parcel: Parcel) {}
    package func prepare() -> Failure? { nil }
    package func standDown() {}
    package func setJobs(_ count: Int) {}
    package func noteReaderLeaving() {}
    package func close(after ending: Ending, mayWait: () -> Bool) {}
    package func conclude(_ settlement: Settlement, in ledger: any SettlementLog) { ledger.enter(settlement) }
}

/// An output's answer to a release.
package enum Receipt {
    case done(Outcome)
    /// The delivery is under way, and the output will keep this promise later.
    case pending(Promise<Outcome>)
}

/// Whether an output has somebody to take a further release, such as a worker.
package enum Availability {
    case now
    case later
    /// The output starts somebody when it is told that a record is due.
    case onRequest
}

package enum OutputCondition: Equatable {
    case ready
    /// The reader is slow but has not stalled, so the input should be held back rather than overflow.
    case slow
    case stalled
    /// The ending is stored apart, because the condition is copied at every step.
    indirect case broken(Ending)

    var isSlow: Bool { if case .slow = self { true } else { false } }
    package var isReady: Bool { if case .ready = self { true } else { false } }
}

/// Records on their way out, in one write or one attempt of a command.
package struct Release {
    /// Identifies the release. All attempts with these records have the same number.
    package let number: Int
    package internal(set) var parcels: [Parcel]
    package let start: Time
    /// The number of this attempt, counted from 1.
    package let attempt: Int
    package let notes: Notes

    /// Whether this is a line that tells of drops. Such a line is no record, and is never settled.
    package var isMark: Bool { number == 0 }
}

package enum Outcome {
    case delivered
    /// A command has ended. `wait` is how long the service that it called has asked pace to wait, if the service said
    /// so. `units` is the true cost of the attempt, if the command has reported that.
    case attempted(AttemptResult, wait: Time?, units: Int? = nil)
    /// The release could not be tried now. This does not count as a failed attempt, and the limits get the turn back.
    case comeBack(after: Time, reason: String)
    /// The release was abandoned after `delivered` of its records had been delivered.
    case cutShort(delivered: Int)
    /// Neither these nor any other records can be delivered.
    case impossible(Failure)

    /// What the turn has really cost, if that is known to differ from its estimate.
    var trueCost: TrueCost? {
        switch self {
        case .attempted(_, _, let units): units.map(TrueCost.units)
        case .comeBack: .nothing
        case .delivered, .cutShort, .impossible: nil
        }
    }

    var isCutShort: Bool {
        switch self {
        case .cutShort, .impossible: true
        case .delivered, .attempted, .comeBack: false
        }
    }
}

package enum AttemptResult: Equatable {
    case succeeded
    case failed(reason: String, mayRetry: Bool, wasKilled: Bool)
    /// The attempt was refused for coming too soon.
    case throttled(reason: String)

    var answer: AttemptReport.Answer {
        switch self {
        case .succeeded: .success
        case .failed: .failure
        case .throttled(let reason): .refusal(reason: reason)
        }
    }
}
