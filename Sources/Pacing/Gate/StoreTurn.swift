import Messages
import Timing
import Units

/// A store that grants turns to several processes.
package protocol TurnSource: AnyObject {
    /// Calls `answer` once, possibly before this method returns. Only one question may be pending at a time.
    func ask(_ question: StoreQuestion, then answer: @escaping (StoreAnswer) -> Void)
    /// Notes that the most recently granted turn has been used, by the release with this number. An unused turn is handed
    /// back to the store.
    func noteUse(by release: Int)
    /// Notes that a release's attempt is over, and what it has really cost if that is known.
    func noteOutcome(of release: Int, cost: TrueCost?)
    /// Keeps all processes from starting anything for `length`. If `key` is given, the hold applies only to that key.
    func hold(for length: Time, key: [UInt8]?)
    /// Ends the use of the store. Unless `isUrgent` is set, `done` is called only after the store has been told of
    /// every hold and every cost.
    func close(isUrgent: Bool, then done: @escaping () -> Void)
}

/// What a turn is wanted for.
package struct StoreBid {
    package let key: [UInt8]?
    package let cost: Cost
    /// The smallest part of `cost` for which a turn is still useful, since a batch can be cut to fit.
    package let least: Cost

    package init(key: [UInt8]?, cost: Cost, least: Cost) {
        self.least = least
        self.key = key
        self.cost = cost
    }
}

package struct StoreQuestion {
    package var bid: StoreBid
    /// How long it will be until the caller can use a turn.
    package var delay: Time
    /// How far ahead a turn may be granted.
    package var lead: Time
    package var joinsQueue: Bool
}

package enum StoreAnswer {
    /// A turn that may be used between these times, and how long the answer took.
    case granted(from: Time, until: Time, trip: Time)
    case denied(nextTurn: Time, comeBack: Time, heldUntil: Time?)
    /// A denial for a reason that concerns only this key.
    case keyDenied(nextTurn: Time, heldUntil: Time?)
    /// A limit has only this much room left, so a smaller batch should be asked for.
    case tooLarge(room: Cost)
    case unreachable(comeBack: Time)
    case failed(Failure)
}

/// Tracks one caller's request for a turn from a store, and says what the caller should do next.
package struct StoreTurn {
    package enum Advice {
        case go
        case wait(until: Time)
        case ask(StoreQuestion)
        case awaitAnswer
    }

    private enum State {
        case free(from: Time)
        case asking
        case granted(from: Time, until: Time)
    }

    /// The furthest ahead that a turn is granted. Within this time, turns go in the order of asking, and the round trip
    /// to the store causes no delay. Beyond it callers queue, so that a caller that is killed while waiting has not
    /// used up a turn.
    package static let longestLead = Time.milliseconds(100)

    /// How soon the store is asked again about the keys that it has denied, since anyone may reset it meanwhile.
    /// The time grows with the number of keys, so that asking stays a small part of the work.
    private static let recheckDelay = (least: Time.seconds(5), perKey: Time.milliseconds(10))

    package var lead: Time
    /// When the next turn is, as far as the store has told.
    package private(set) var expected: Time?
    package var queues: Bool
    /// What the latest question was about.
    private(set) var bid: StoreBid?
    /// The end of a hold on all records, as far as the store has told.
    private(set) var heldUntil: Time?
    /// The room for which the next question has to ask at most.
    private(set) var room = Cost.unlimited
    private var state = State.free(from: .zero)
    private var isUnreachable = false
    private var trip = Time.zero
    /// When the store first denied a key, how many keys it has denied since, and the end of their longest hold.
    private var deniedKeys: (since: Time, count: Int, heldUntil: Time)?

    package init(lead: Time, queues: Bool) {
        self.lead = lead
        self.queues = queues
    }

    /// The bytes and units that the latest question asked for.
    var grant: Cost? { bid.map { Cost(bytes: $0.cost.bytes, units: $0.cost.units) } }

    /// Whether the store is expected to answer in a moment.
    var isAboutToKnow: Bool { if case .asking = state { !isUnreachable } else { false } }

    /// Whether a turn right now is not ruled out.
    func mightGo(at now: Time) -> Bool {
        switch state {
        case .free(let time), .granted(let time, _): time <= now
        case .asking: false
        }
    }

    /// What to do for a caller who could use a turn from `earliest` on.
    package mutating func advice(on wanted: StoreBid, readyAt earliest: Time, at now: Time) -> Advice {
        switch state {
        case .asking:
            return .awaitAnswer
        case .granted(let time, let end) where max(now, earliest) <= end && isCoveredByLatestBid(wanted):
            return max(time, earliest) <= now ? .go : .wait(until: max(time, earliest))
        case .granted:
            state = .free(from: now)
            return advice(on: wanted, readyAt: earliest, at: now)
        case .free(let time):
            let asking = max(time, earliest - lead - (lead > .zero ? trip : .zero))
            guard asking <= now else { return .wait(until: asking) }
            state = .asking
            bid = wanted
            return .ask(StoreQuestion(bid: wanted, delay: earliest - now - trip, lead: lead, joinsQueue: queues))
        }
    }

    private func isCoveredByLatestBid(_ wanted: StoreBid) -> Bool {
        wanted.key == bid?.key && wanted.least.fits(in: bid?.cost ?? .nothing)
    }

    package mutating func take(_ answer: StoreAnswer) {
        expected = nil
        heldUntil = nil
        isUnreachable = false
        let earlierRoom = exchange(&room, with: .unlimited)
        switch answer {
        case .tooLarge(let left):
            state = .free(from: .zero)
            room = earlierRoom.capped(by: left)
        case .granted(let time, let end, let trip):
            state = .granted(from: time, until: end)
            expected = time
            self.trip = trip
        case .denied(let next, let time, let hold):
            state = .free(from: time)
            expected = next
            heldUntil = hold
        case .keyDenied: state = .free(from: .zero)
        case .unreachable(let time):
            state = .free(from: time)
            isUnreachable = true
        case .failed: isUnreachable = true
        }
    }

    /// The end of the longest hold that the store has told of, on all records or on one key.
    var latestHoldEnd: Time { max(heldUntil ?? .distantPast, deniedKeys?.heldUntil ?? .distantPast) }

    /// When the store is to be asked again about the keys that it has denied.
    var recheckTime: Time? {
        deniedKeys.map { $0.since + Self.recheckDelay.least + Self.recheckDelay.perKey * ($0.count - 1) }
    }

    /// - Parameter liveKeys: No more keys than these can still be denied. Without this bound, a steady flow of denied
    ///   keys would put the recheck off for ever.
    mutating func noteDeniedKey(isNew: Bool, heldUntil: Time?, among liveKeys: Int, at now: Time) {
        let (since, count, latestEnd) = deniedKeys ?? (now, 0, .distantPast)
        deniedKeys = (since, min(count + (isNew ? 1 : 0), liveKeys), max(latestEnd, heldUntil ?? latestEnd))
    }

    /// Has the store asked again at once, because units have been given back to it.
    mutating func forgetDenial() {
        if case .free = state, !isUnreachable { spend() }
    }

    mutating func forgetDeniedKeys() { deniedKeys = nil }

    /// Has the store asked again at once, whatever holds it has told of.
    mutating func forgetHolds() {
        (heldUntil, deniedKeys) = (nil, nil)
        forgetDenial()
    }

    mutating func spend() {
        state = .free(from: .zero)
        expected = nil
    }
}
