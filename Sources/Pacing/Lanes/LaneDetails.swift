import Timing
import Units

/// Which of a lane's `heapIndices` belongs to which order.
enum LaneSlot {
    /// These two orders take two slots each.
    static let paced = 0
    static let passing = 2
    static let age = 4
    static let idle = 5
    static let spent = 6
    static let mark = 7
}

/// What commands there are for a lane's records. A write counts as a command that is running.
struct Load {
    /// The commands that are running, or resting until another attempt.
    var jobs: Int32 = 0
    var running: Int32 = 0
    /// The resting commands that have been throttled, and so go before the lane's other records.
    var throttled: Int32 = 0
    /// The size of the records that rest without a place among the jobs.
    var bytesAside = 0

    mutating func replace(_ old: Load, with new: Load) {
        jobs += new.jobs - old.jobs
        running += new.running - old.running
        throttled += new.throttled - old.throttled
        bytesAside += new.bytesAside - old.bytesAside
    }
}

/// The drops of one key that the output has not been told of.
struct UntoldDrops {
    var untold = 0
    /// Whether the agenda's tally lists the lane.
    var isInTally = false
}

/// The drops that were still untold when their key was forgotten.
struct ForgottenDrops {
    let lane: Lane
    let count: Int
}

/// The waits that a server or a store has asked of a lane. Few lanes have any.
final class Hold {
    /// Later than any hold that a server can ask for.
    static let never = Time.seconds(100 * 366 * 86400)

    /// The end of the wait that a server has asked of this process.
    var until = Time.distantPast
    /// Why the server has asked for that wait.
    var cause: String?
    /// The end of the wait that the server has named. `until` may be later, because pace has guessed a longer one.
    var namedUntil = Time.distantPast
    /// How many attempts have succeeded since the lane was first held.
    var successes = 0
    /// Whether a record has used up its refusals, and no attempt has succeeded since.
    var hasExhaustedRecord = false
    /// Whether the server is taken to refuse for good, so that nothing more of the lane goes in this run.
    var isGivenUp = false
    /// How many holds have followed each other without an attempt that got through.
    var streak = 0
    /// How many holds there have been, which tells whether an attempt began before the latest.
    var count = 0
    /// What the store last said of the key: when its next turn is, and the end of any hold. A reset can undo both.
    var fromStore: (nextTurn: Time, heldUntil: Time?)?
    /// Under --adapt, the rate that the server seems to allow. Every lane that has had a turn then has a hold.
    var adaptiveRate: AdaptiveRate?

    /// When the hold ends for this run. A later run knows only of `until`.
    var end: Time { isGivenUp ? Self.never : until }
    /// Nothing of the lane goes before this.
    var opening: Time { max(end, fromStore?.nextTurn ?? until, adaptiveRate?.opening ?? until) }
}
