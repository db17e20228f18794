import Messages
import Records
import Timing

/// Records that have been read, and have not yet gone or been given a place in the buffer.
struct Intake {
    private let labeller: Labeller
    /// Whether each record has a label of its own. Otherwise a run shares one, and is never taken apart to look.
    private let labelsEach: Bool
    private var queue = RunQueue()
    private var label: Label?
    private(set) var times: LogTimes?

    init(_ plan: Plan) {
        labeller = plan.labels
        labelsEach =
            plan.labels.isNeeded || plan.replay != nil || plan.dropsDuplicates
            || plan.debounce != nil && plan.batch == nil
        times = plan.replay.map(LogTimes.init)
    }

    var isEmpty: Bool { queue.isEmpty }
    var total: Cost { queue.total }
    /// The first record's position and arrival. The intake must not be empty.
    var position: Int { queue.first.position }
    var arrival: Duration { dueArrival ?? queue.first.arrival }
    /// When the first record counts as having arrived, if that is not when it was read.
    var dueArrival: Duration?

    mutating func append(_ run: Run) {
        times?.sample(run)
        queue.append(run)
    }

    /// Chooses how times are read if the records so far show it, and throws if they never will.
    mutating func settleTimes(isAtEnd: Bool) throws(Failure) {
        try times?.settle(isAtEnd: isAtEnd)
    }

    /// The label of the first record. The intake must not be empty.
    mutating func first(steps: inout Steps) throws(Failure) -> Label {
        if let label { return label }
        let record = queue.first.firstRecord
        var fresh = labeller.label(record)
        try times?.label(record, &fresh, steps: &steps)
        label = fresh
        return fresh
    }

    /// Removes what shares the first label, as far as it fits.
    mutating func take(within room: Cost) -> Run? {
        guard labelsEach, let label else {
            defer { label = nil }
            return queue.removeRun(within: room)
        }
        guard label.cost.fits(in: room) else { return nil }
        var run = queue.removeRecord(ofSize: label.size)
        run.hiddenSize = Int16(label.hiddenSize)
        if let due = dueArrival.take() { run.arrival = due }
        self.label = nil
        return run
    }

    /// Removes records from one end until the rest fit.
    mutating func trim(to room: Cost, fromFront: Bool) -> [Run] {
        let excess = queue.trim(to: room, fromFront: fromFront)
        if isEmpty || fromFront && !excess.isEmpty { (label, dueArrival) = (nil, nil) }
        return excess
    }

    /// Lets go of large blocks. Only the first record's text can have moved from under its label.
    mutating func compact() {
        queue.compact()
        if !isEmpty { label?.text = queue.first.firstRecord.text }
    }
}
