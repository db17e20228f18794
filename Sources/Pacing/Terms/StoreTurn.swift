import Messages
import Timing

/// A store that grants turns to several processes.
package protocol TurnSource: AnyObject {
    /// Answers once, perhaps before it returns. There is one question at a time.
    func ask(_ question: StoreQuestion, then answer: @escaping (StoreAnswer) -> Void)
    /// The turn that was granted last has been used. One that is not is handed back.
    func noteUse()
    /// Has nobody start anything, of one key or at all, for so long.
    func hold(for length: Duration, key: [UInt8]?)
    /// There will be no more questions. Unless it is urgent, `done` waits until the store has heard of every hold.
    func close(isUrgent: Bool, then done: @escaping () -> Void)
}

/// What a turn is wanted for.
package struct StoreBid {
    package let key: [UInt8]?
    package let cost: Cost
    /// The part of that with which the turn is still of use: a batch can be cut to fit.
    let least: Cost

    package init(key: [UInt8]?, cost: Cost, least: Cost) {
        self.least = least
        self.key = key
        self.cost = cost
    }
}

package struct StoreQuestion {
    package var bid: StoreBid
    /// How long the caller cannot use a turn anyway.
    package var delay: Duration
    /// How far ahead a turn may be granted.
    package var lead: Duration
    package var joinsQueue: Bool
}

package enum StoreAnswer {
    /// A turn that may be used between these times, and how long the answer took.
    case granted(from: Duration, until: Duration, trip: Duration)
    case refused(nextTurn: Duration, comeBack: Duration, heldUntil: Duration?)
    /// The same, for a reason that concerns only this key.
    case keyRefused(nextTurn: Duration, heldUntil: Duration?)
    case unreachable(comeBack: Duration)
    case failed(Failure)
}

/// Where a caller stands with a store.
package struct StoreTurn {
    package enum Advice {
        case go
        case wait(until: Duration)
        case ask(StoreQuestion)
        case awaitAnswer
    }

    private enum State {
        case free(from: Duration)
        case asking
        case granted(from: Duration, until: Duration)
    }

    /// The furthest ahead that a turn is granted. That far, turns go in the order of asking, and the trip to the store
    /// costs no time. Beyond it callers queue, so that one who is killed while waiting has used nothing up.
    package static let longestLead = Duration.milliseconds(100)

    package var lead: Duration
    /// When the next turn is, as far as the store has told.
    package private(set) var expected: Duration?
    package var queues: Bool
    /// What the latest question was about.
    private(set) var bid: StoreBid?
    /// The end of a hold on all records, as far as the store has told.
    private(set) var heldUntil: Duration?
    private var state = State.free(from: .zero)
    private var isUnreachable = false
    private var trip = Duration.zero

    package init(lead: Duration, queues: Bool) {
        self.lead = lead
        self.queues = queues
    }

    /// The bytes and units that the latest question asked for.
    var grant: Cost? { bid.map { Cost(bytes: $0.cost.bytes, units: $0.cost.units) } }

    /// Whether the store is expected to answer in a moment.
    var isAboutToKnow: Bool { if case .asking = state { !isUnreachable } else { false } }

    /// Whether a turn right now is not ruled out.
    func mightGo(at now: Duration) -> Bool {
        switch state {
        case .free(let time), .granted(let time, _): time <= now
        case .asking: false
        }
    }

    /// What to do for a caller who could use a turn from `earliest` on.
    package mutating func advice(on wanted: StoreBid, readyAt earliest: Duration, at now: Duration) -> Advice {
        switch state {
        case .asking:
            return .awaitAnswer
        case .granted(let time, let end)
        where max(now, earliest) <= end && wanted.key == bid?.key && wanted.least.fits(in: bid?.cost ?? .nothing):
            return max(time, earliest) <= now ? .go : .wait(until: max(time, earliest))
        case .granted:
            state = .free(from: now)
            return advice(on: wanted, readyAt: earliest, at: now)
        case .free(let time):
            let asking = max(time, earliest - lead - (lead > .zero ? trip : .zero))
            guard asking <= now else { return .wait(until: asking) }
            (state, bid) = (.asking, wanted)
            return .ask(StoreQuestion(bid: wanted, delay: earliest - now - trip, lead: lead, joinsQueue: queues))
        }
    }

    package mutating func take(_ answer: StoreAnswer) {
        (expected, heldUntil, isUnreachable) = (nil, nil, false)
        switch answer {
        case .granted(let time, let end, let trip):
            (state, expected, self.trip) = (.granted(from: time, until: end), time, trip)
        case .refused(let next, let time, let hold): (state, expected, heldUntil) = (.free(from: time), next, hold)
        case .keyRefused: state = .free(from: .zero)
        case .unreachable(let time): (state, isUnreachable) = (.free(from: time), true)
        case .failed: isUnreachable = true
        }
    }

    mutating func spend() {
        (state, expected) = (.free(from: .zero), nil)
    }
}
