import Messages

/// A store that grants turns to several processes.
package protocol TurnSource: AnyObject {
    /// Answers once, perhaps before it returns. There is one question at a time.
    func ask(_ question: StoreQuestion, then answer: @escaping (StoreAnswer) -> Void)
    /// The turn that was granted last has been used. One that is not is handed back.
    func noteUse()
    /// There will be no more questions.
    func close()
}

package struct StoreQuestion {
    /// How long the caller cannot use a turn anyway.
    package var delay: Duration
    /// How far ahead a turn may be granted. With none, the caller does not queue either.
    package var lead: Duration
}

package enum StoreAnswer {
    /// A turn that may be used between these times, and how long the answer took.
    case granted(from: Duration, until: Duration, trip: Duration)
    case refused(nextTurn: Duration, comeBack: Duration)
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
    private var state = State.free(from: .zero)
    private var isUnreachable = false
    private var trip = Duration.zero

    package init(lead: Duration) {
        self.lead = lead
    }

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
    package mutating func advice(readyAt earliest: Duration, at now: Duration) -> Advice {
        switch state {
        case .asking:
            return .awaitAnswer
        case .granted(let time, let end) where max(now, earliest) <= end:
            return max(time, earliest) <= now ? .go : .wait(until: max(time, earliest))
        case .granted:
            state = .free(from: now)
            return advice(readyAt: earliest, at: now)
        case .free(let time):
            let asking = max(time, earliest - lead - (lead > .zero ? trip : .zero))
            guard asking <= now else { return .wait(until: asking) }
            state = .asking
            return .ask(StoreQuestion(delay: earliest - now - trip, lead: lead))
        }
    }

    package mutating func take(_ answer: StoreAnswer) {
        (expected, isUnreachable) = (nil, false)
        switch answer {
        case .granted(let time, let end, let trip):
            (state, expected, self.trip) = (.granted(from: time, until: end), time, trip)
        case .refused(let next, let time): (state, expected) = (.free(from: time), next)
        case .unreachable(let time): (state, isUnreachable) = (.free(from: time), true)
        case .failed: isUnreachable = true
        }
    }

    mutating func spend() {
        (state, expected) = (.free(from: .zero), nil)
    }
}
