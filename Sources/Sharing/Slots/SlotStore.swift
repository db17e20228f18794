import Platform
import Units

/// Where the slots of a name are handed out, as one caller sees it.
///
/// The callers that wait stand in a queue. Each free slot, from the lowest up, is kept for the first of them that may use
/// it and has none kept yet. A waiter that has not asked for five seconds loses its place when a slot would be kept for it.
protocol SlotStore: AnyObject {
    /// The store's location, for use in messages.
    var description: String { get }
    /// How long the caller's slots stay its own after a request, or `nil` if they do until the caller is dead.
    var lease: Time? { get }

    /// Calls `reply` exactly once, possibly before this method returns.
    func ask(_ request: SlotRequest, then reply: @escaping (Result<SlotReply, StoreError>) -> Void)
    func takeCensus(then reply: @escaping (Result<SlotCensus, StoreError>) -> Void)
}

/// All that a caller has and wants. Since a request says everything, it may be repeated when its answer is lost.
struct SlotRequest: Equatable {
    /// How long a waiter may stay silent.
    static let longestSilence = Time.seconds(5)

    /// The slots that the caller keeps. Any other slot that it had is free again.
    var kept: [Int] = []
    /// If the caller wants one more slot, the highest number that the slot may have.
    var highestWanted: Int?
    /// Whether the caller takes or keeps a place in the queue if it gets no slot.
    var joinsQueue = false
}

struct SlotReply {
    var granted: SharedSlot?
    /// How many waiters stand before a caller that has got no slot.
    var waitersAhead = 0
    /// The slots that the caller meant to keep, and that others have taken.
    var lost: [Int] = []
}

/// One of the places for commands that the users of a name share.
package struct SharedSlot {
    package let number: Int
    /// In a directory, the locked file. A command that inherits the file keeps the slot if pace is killed.
    package var lock: Descriptor?
}

/// The slots that are in use, and how many callers wait for one.
struct SlotCensus: Equatable {
    var used: [Int] = []
    var waiters = 0
}
