import Pacing
import Timing

/// Where the turns of a name are decided and remembered.
package protocol TurnStore: AnyObject {
    /// The store in words, without any password.
    var description: String { get }
    /// Answers once, perhaps before it returns.
    func ask(_ request: TurnRequest, then reply: @escaping (Result<TurnReply, StoreError>) -> Void)
    /// Looks at all of the name's accounts or, if it `resets`, removes them.
    func survey(resets: Bool, then reply: @escaping (Result<Survey, StoreError>) -> Void)
}

package struct TurnRequest {
    /// Tells the caller's place in the queue from the others'.
    var caller: Int
    /// For each account that it concerns.
    var rules: [[SharedRule]]
    /// As it is written in a store.
    let key: String?
    let cost: Cost
    /// How long the caller cannot use a turn anyway.
    var delay: Microseconds = 0
    var lead: Microseconds = 0
    var joinsQueue = false
    /// How long the caller takes to hear an answer and to ask again.
    var trip: Microseconds = 0
    /// Names the turn, should one be granted. Asking twice with one ticket takes one turn. Without a ticket no turn is
    /// wanted.
    var ticket: Int?
    /// The ticket of an earlier turn with this key and cost that has not been used.
    var handsBack: Int?
    /// For how long nothing is to start: of its key, if it has one.
    var hold: Microseconds = 0

    init(caller: Int, rules: [SharedRule], keyRules: [SharedRule], key: [UInt8]?, cost: Cost) {
        self.caller = caller
        self.rules =
            [rules.filter { $0.measure == .records }, rules.filter { $0.measure != .records }]
            + (key == nil ? [] : [keyRules])
        self.key = key.map { "k" + $0.storedName }
        self.cost = cost
    }

    var accounts: ArraySlice<Account> { Account.allCases.prefix(rules.count) }
    /// Whether it only hands a turn back, which is not worth a wait for the store.
    var isOnlyHandBack: Bool { ticket == nil && hold == 0 }
}

/// All that a store has under a name.
package struct Survey {
    struct Item {
        /// As it is written in the store.
        let key: String?
        var state: SharedState
        let now: Microseconds
    }

    var items: [Item] = []
}

extension [UInt8] {
    /// Any name becomes one harmless path component, the same on file systems that ignore case.
    var storedName: String {
        let encoded = percentEncoded { $0.isOne(of: "abcdefghijklmnopqrstuvwxyz0123456789-_") }
        guard encoded.utf8.count > 200 else { return encoded }
        let hash = reduce(0xCBF2_9CE4_8422_2325 as UInt64) { ($0 ^ UInt64($1)) &* 0x100_0000_01B3 }
        return encoded.prefix(180) + "+" + String(hash, radix: 16)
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
    /// Whether it is the key that has to wait, so that other keys might not.
    var isAboutKey = false
    /// How much of the wait is a hold.
    var hold: Microseconds = 0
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
