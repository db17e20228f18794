import Pacing
import Timing
import Units

/// Where the turns of a name are decided and remembered.
package protocol TurnStore: AnyObject {
    /// The store's location, for use in messages. It never includes a password.
    var description: String { get }
    /// Decides on a request. Calls `reply` exactly once, possibly before this method returns.
    func ask(_ request: TurnRequest, then reply: @escaping (Result<TurnReply, StoreError>) -> Void)
    /// Reads all of the name's accounts. If `resets` is true, removes the accounts instead.
    func survey(resets: Bool, then reply: @escaping (Result<Survey, StoreError>) -> Void)
}

/// A caller's message to a store, which asks for a turn, hands a turn back, or reports a hold or a true cost.
package struct TurnRequest {
    /// By how many units a turn has cost more than it was charged.
    struct Correction {
        let units: Int
        /// When the turn was, on the clock of each account. It is `nil` for an account that has been corrected already.
        var times: [Microseconds?]
        /// Whether the turn has not been used at all, so that the limits in records and bytes get it back too.
        var isWholeRefund = false
    }

    /// A random number that identifies the caller in the queue.
    var caller: Int
    /// The caller's rules for the general account, and then those for the key's account if there is a key.
    var rules: [[SharedRule]]
    /// The record's key, encoded as it is written in a store.
    let key: String?
    let cost: Cost
    /// The time from now until the caller could use a turn.
    var delay: Microseconds = 0
    /// How far in the future a turn may lie and still be granted now.
    var lead: Microseconds = 0
    var joinsQueue = false
    /// How long the caller takes to receive an answer and to ask again.
    var trip: Microseconds = 0
    /// Identifies the turn, if one is granted. Asking twice with the same ticket takes only one turn. A request without
    /// a ticket does not ask for a turn.
    var ticket: Int?
    /// The ticket of an unused turn to give back. That turn must have had this request's key and cost.
    var handsBack: Int?
    /// How long no turn is to start. The hold applies to the request's key if there is one, and otherwise to all
    /// records.
    var hold: Microseconds = 0
    var correction: Correction?
    /// The next ends of calendars, by the text of their rules.
    var periodEnds: [String: PeriodEnds] = [:]

    init(caller: Int, rules: [SharedRule], keyRules: [SharedRule], key: [UInt8]?, cost: Cost) {
        self.caller = caller
        self.key = key.map { "k" + $0.storedName }
        self.cost = cost
        self.rules = key == nil ? [rules] : [rules, keyRules]
    }

    /// Whether the request only hands a turn back. Such a request is not worth waiting for a connection to the store.
    var isOnlyHandBack: Bool { ticket == nil && hold == 0 && correction == nil }
    /// Whether the request must not be sent again if its answer is lost, because units would be given back twice.
    var isRefund: Bool { correction.map { $0.units < 0 || $0.isWholeRefund } ?? false }
}

/// Everything that a store holds under one name.
package struct Survey {
    /// One account, with the current time on that account's clock.
    struct Item {
        /// The account's key, encoded as it is written in the store, or `nil` for an account of all records.
        let key: String?
        var state: SharedState
        let now: Microseconds
    }

    var items: [Item] = []
}

extension [UInt8] {
    /// These bytes as a single, safe path component. Capital letters are encoded too, so that names stay distinct on
    /// file systems that ignore case. A long name is cut short and ends in its FNV-1a hash.
    var storedName: String {
        let encoded = percentEncoded { $0.isOne(of: "abcdefghijklmnopqrstuvwxyz0123456789-_") }
        guard encoded.utf8.count > 200 else { return encoded }
        let hash = reduce(0xCBF2_9CE4_8422_2325 as UInt64) { ($0 ^ UInt64($1)) &* 0x100_0000_01B3 }
        return encoded.prefix(180) + "+" + String(hash, radix: 16)
    }
}

/// The combined answer of all accounts to a request.
struct Decision: Equatable {
    /// When the decision was made, for each account.
    let clocks: [StoreTime]
    var isGranted = false
    /// The time until the granted turn or, after a denial, until the next free turn.
    var wait: Microseconds = 0
    /// After a denial, how long the caller should wait before it asks again.
    var comeBack: Microseconds = 0
    /// The rule that causes the wait.
    var rule: SharedRule?
    /// Whether nothing has been decided, because the caller first has to say when the periods of `rule` end.
    var needsPeriodEnds = false
    /// Whether the request's key has to wait, in which case a record with another key might get a turn.
    var isAboutKey = false
    /// After a denial, how much of the wait is due to a hold.
    var hold: Microseconds = 0
    /// After a denial for a limit, how much of that limit is left.
    var room = 0
}

/// A store's decision, with the timing that the caller needs to place the turn on its own clock.
package struct TurnReply {
    let decision: Decision
    /// The last moment that is known to be before the decision, on the caller's clock.
    package let askedAt: Time
    /// How long the store took to answer the previous command.
    var usualTrip = Time.zero
    var notice: String?

    package var isGranted: Bool { decision.isGranted }
    package var wait: Time { .microseconds(decision.wait) }
    package var comeBack: Time { .microseconds(decision.comeBack) }
}

/// The reason why a store gave no decision.
package struct StoreError: Error, Equatable {
    package let reason: String
    /// Whether trying again might help.
    package let isPassing: Bool

    package static func passing(_ reason: String) -> StoreError { StoreError(reason: reason, isPassing: true) }
    static func lasting(_ reason: String) -> StoreError { StoreError(reason: reason, isPassing: false) }

    static func damaged(_ place: String, removal: String) -> StoreError {
        .lasting("\(place) is damaged; to start afresh and forget the turns taken, \(removal)")
    }

    static func senseless(_ store: String) -> StoreError {
        .lasting("\(store): pace does not understand the server's answer")
    }

    static func newer(_ place: String) -> StoreError {
        .lasting("\(place) was written by a newer pace; upgrade this one, or use another name")
    }
}
