import Timing
import Units

/// What a running pacer can be told to do.
package enum Order: Equatable, Sendable {
    case set(Pace)
    case pause
    case resume
    case step
    case flush
    case stop
    /// Run up to this many commands at once.
    case jobs(Int)
    case clearHolds
    /// Double the speed that was asked for this many times, in the pace and in a replay.
    case speed(doublings: Int)
    /// Drop what waits, and what has piled up in a live input.
    case catchUp

    /// Whether the speed of the run so far says nothing of its speed after this order.
    package var beginsNewSpeed: Bool {
        switch self {
        case .set, .speed, .resume, .jobs, .clearHolds: true
        case .pause, .step, .flush, .stop, .catchUp: false
        }
    }

    var changesSpeed: Bool {
        switch self {
        case .set, .speed: true
        case .pause, .resume, .step, .flush, .stop, .jobs, .clearHolds, .catchUp: false
        }
    }
}

/// The orders in force that bear on which records may go.
struct Orders {
    /// What has piled up in a live input is known by coming at once and in large reads. It is skipped for no longer than
    /// `longestSkip`.
    private static let pileUp = (longestPause: Time.milliseconds(50), leastSize: 2048, longestSkip: Time.seconds(2))

    private(set) var isPausedByUser = false
    /// Whether the timetable is off, which works like a pause.
    var isOff = false {
        didSet { if !isPaused { steps = 0 } }
    }
    /// The position up to which records are dropped.
    private(set) var skippedPosition = 0
    /// How many records may go despite the pause and the pace.
    private var steps = 0
    /// The position up to which records go despite the pause and the pace.
    private var flushedPosition = 0
    /// While a pile-up is skipped: when the skipping began, and when the last read came.
    private var skipping: (began: Time, last: Time)?

    var isPaused: Bool { isPausedByUser || isOff }
    var isStepping: Bool { steps > 0 }
    var isHurrying: Bool { isStepping || flushedPosition > 0 }

    func hurries(_ position: Int) -> Bool { isStepping || position <= flushedPosition }
    func allowsRecord(at position: Int) -> Bool { !isPaused || hurries(position) }
    func allows(_ contender: Contender) -> Bool {
        !isPaused || contender.manner != .paced && hurries(contender.position)
    }
    /// The manner of a record that does not match --pass.
    func manner(ofRecordAt position: Int) -> Manner { hurries(position) ? .hurried : .paced }

    /// Why an order cannot be obeyed, if it cannot.
    func objection(to order: Order, isShared: Bool) -> String? {
        switch order {
        case .set where isShared, .flush where isShared:
            "set and flush do not work under --share, because other processes use the same pace"
        case .speed where isShared:
            "the speed cannot be changed under --share, because other processes use the same pace"
        case .step where !isPaused:
            "step works only during a pause; send 'pause' first"
        default: nil
        }
    }

    mutating func obey(_ order: Order, lastRead: Int, at now: Time) {
        switch order {
        case .pause: isPausedByUser = true
        case .resume: isPausedByUser = false
        case .step: steps += 1
        case .flush: flushedPosition = lastRead
        case .catchUp: (skippedPosition, skipping) = (lastRead, (now, now))
        case .set, .speed, .stop, .jobs, .clearHolds: break
        }
        if !isPaused { steps = 0 }
    }

    /// Has the records of a read skipped too, if they continue a pile-up that is being skipped.
    mutating func noteRead(size: Int, lastPosition: Int, at now: Time) {
        guard let (began, last) = skipping.take(), now - last < Self.pileUp.longestPause else { return }
        skippedPosition = lastPosition
        if size >= Self.pileUp.leastSize, now - began < Self.pileUp.longestSkip { skipping = (began, now) }
    }

    mutating func noteTurn() { steps = max(steps - 1, 0) }
}
