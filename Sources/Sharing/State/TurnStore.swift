import Pacing

/// Where the turns of a name are decided and remembered.
package protocol TurnStore: AnyObject {
    /// The store in words, without any password.
    var description: String { get }
    /// Answers once, perhaps before it returns.
    func ask(_ request: TurnRequest, then reply: @escaping (Result<TurnReply, StoreError>) -> Void)
}

package struct TurnRequest {
    /// Tells the caller's place in the queue from the others'.
    var caller: Int
    var rules: [SharedRule]
    /// How long the caller cannot use a turn anyway.
    var delay: Microseconds
    var lead: Microseconds
    var joinsQueue: Bool
    /// How long the caller takes to hear an answer and to ask again.
    var trip: Microseconds = 0
    /// Names the turn, should one be granted. Asking twice with one ticket takes one turn. Without a ticket the
    /// request only hands back.
    var ticket: Int? = SharedState.firstTicket + .random(in: 0..<SharedState.firstTicket)
    /// The ticket of an earlier turn that has not been used.
    var handsBack: Int?

    package init(caller: Int, rules: [SharedRule], delay: Duration, lead: Duration, joinsQueue: Bool) {
        self.caller = caller
        self.rules = rules
        self.delay = Microseconds(max(delay, .zero))
        self.lead = Microseconds(max(min(lead, StoreTurn.longestLead), .zero))
        self.joinsQueue = joinsQueue
    }
}

struct Decision: Equatable {
    var isGranted: Bool
    /// The time until the turn that was granted, or else until the next that is free.
    var wait: Microseconds
    /// When to ask again, if nothing was granted.
    var comeBack: Microseconds
    /// A rule that holds the caller back, although the caller did not give it.
    var foreignRule: SharedRule?
}

package struct TurnReply {
    let decision: Decision
    /// The last moment that is known to be before the decision, on the caller's clock.
    package let askedAt: Duration
    /// How long the store took to answer the time before.
    var usualTrip = Duration.zero
    var notice: String?

    package var isGranted: Bool { decision.isGranted }
    package var wait: Duration { .microseconds(decision.wait) }
    package var comeBack: Duration { .microseconds(decision.comeBack) }
    package var foreignRule: SharedRule? { decision.foreignRule }
}

package struct StoreError: Error, Equatable {
    package let reason: String
    /// Whether trying again might help.
    package let isPassing: Bool

    package static func passing(_ reason: String) -> StoreError { StoreError(reason: reason, isPassing: true) }
    static func lasting(_ reason: String) -> StoreError { StoreError(reason: reason, isPassing: false) }

    static func damaged(_ place: String, removal: String) -> StoreError {
        .lasting("\(place) is damaged; to start afresh and forget the turns taken, \(removal)")
    }

    static func senseless(_ store: String) -> StoreError { .lasting("\(store): the server's answer makes no sense") }

    static func newer(_ place: String) -> StoreError {
        .lasting("\(place) was written by a newer pace; upgrade this one, or use another name")
    }
}
