import Flow
import Messages
import Records
import Timing

/// What the pacer is told.
package enum Event {
    case arrived([Run])
    case inputEnded(Completion)
    /// All the input that is left could be read right now.
    case inputIsFinite
    /// A command has been started, which is when its turn counts.
    case begun
    case outcome(of: Int, Outcome)
    case storeAnswered(StoreAnswer)
    case ended(Ending)
}

/// What the pacer answers.
enum Step {
    case release(Release)
    case settle(Settlement)
    case notice(String)
    case hint(String, topic: String)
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

/// Why a run ends.
package enum Ending: Equatable {
    /// The input has ended, and all of it has had its turn.
    case finished
    case countReached
    /// It was told to stop.
    case stopped
    /// A command failed under --halt.
    case halted
    /// All that is left is held for too long to wait.
    case held(until: Duration)
    case failed(Failure)
    /// Nothing more can be written.
    case broken(Failure)
    case readerLeft
    case signalled(Int32, isFromTerminal: Bool)

    var isSignal: Bool { if case .signalled = self { true } else { false } }
    var allowsLingering: Bool { if case .held = self { false } else { failure == nil } }

    /// Whether it is SIGHUP, SIGINT or SIGTERM, which ask for an end and leave time for one.
    var allowsGrace: Bool {
        if case .signalled(let number, _) = self { [1, 2, 15].contains(number) } else { false }
    }

    package var failure: Failure? {
        switch self {
        case .failed(let failure), .broken(let failure): failure
        case .finished, .countReached, .stopped, .halted, .held, .readerLeft, .signalled: nil
        }
    }
}

/// The steps that have been decided on and not yet taken. Records that are dropped in a row make one step.
struct Steps {
    private var steps = Deque<Step>()
    private var dropped: [Run] = []
    private var cause = DropCause.overflow

    var isEmpty: Bool { steps.isEmpty && dropped.isEmpty }

    mutating func add(_ step: Step) {
        closeDrops()
        steps.append(step)
    }

    mutating func settle(_ runs: [Run], as fate: Fate) {
        if !runs.isEmpty { add(.settle(Settlement(runs: runs, fate: fate))) }
    }

    mutating func drop(_ run: Run, for cause: DropCause) {
        drop(for: cause) { $0.join(run) }
    }

    /// Lets `add` put records behind those that have just been dropped.
    mutating func drop(for cause: DropCause, by add: (inout [Run]) -> Void) {
        if cause != self.cause { closeDrops() }
        self.cause = cause
        add(&dropped)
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
