import Flow
import Records

/// What the pacer answers.
enum Step {
    case release(Release)
    /// Write a line that is no record.
    case mark(Release)
    case settle(Settlement)
    case stepBack(StepBack)
    case notice(String)
    /// Its message may end in a time, which the pacer cannot spell.
    case hint(String, topic: String, until: Duration? = nil)
    case read(Demand)
    case stopReading
    case ask(StoreQuestion)
    /// Tell those who share the name to start nothing, of one key or at all, for so long.
    case shareHold(Duration, key: [UInt8]?)
    /// Have the output give up what is under way.
    case abort(Ending)
    /// Nothing is to be done until then, or until the next event.
    case wait(until: Duration?)
    case finish(Ending)
}

/// The steps that have been decided on and not yet taken. Records that are dropped in a row make one step.
struct Steps {
    private var steps = Deque<Step>()
    private var dropped: [Run] = []
    private var cause = DropCause.overflow
    private let tellsDrops: Bool
    /// The lanes that have had drops, and the drops of keys that found no room, until they are taken.
    var losers: [Lane] = []
    var dropsWithoutLane = 0

    init(tellsDrops: Bool) {
        self.tellsDrops = tellsDrops
    }

    var isEmpty: Bool { steps.isEmpty && dropped.isEmpty }

    mutating func add(_ step: Step) {
        closeDrops()
        steps.append(step)
    }

    mutating func settle(_ runs: [Run], as fate: Fate) {
        if !runs.isEmpty { add(.settle(Settlement(runs: runs, fate: fate))) }
    }

    mutating func drop(_ run: Run, from lane: Lane?, for cause: DropCause) {
        drop(from: lane, for: cause) {
            $0.join(run)
            return run.count
        }
    }

    /// Lets `add` put records behind those that have just been dropped, and say how many.
    mutating func drop(from lane: Lane?, for cause: DropCause, by add: (inout [Run]) -> Int) {
        if cause != self.cause { closeDrops() }
        self.cause = cause
        let count = add(&dropped)
        guard tellsDrops, count > 0 else { return }
        guard let lane else {
            dropsWithoutLane += count
            return
        }
        if !exchange(&lane.hasFreshDrops, with: true) { losers.append(lane) }
        lane.untold += count
    }

    mutating func takeFirst() -> Step? {
        closeDrops()
        return steps.popFirst()
    }

    private mutating func closeDrops() {
        guard !dropped.isEmpty else { return }
        steps.append(.settle(Settlement(runs: exchange(&dropped, with: []), fate: .dropped(cause))))
    }
}
