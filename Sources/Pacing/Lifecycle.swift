import Messages
import Units

/// Where a run stands between its first read and its end, and which of several reasons to end prevails.
struct Lifecycle {
    enum Phase: Equatable {
        case reading
        /// The input is at its present end. It is read again when nothing runs or waits.
        case resting
        /// No more records will come. Those that have come are released as usual.
        case draining(Ending)
        /// Nothing new starts. The errands under way are seen through, perhaps with their retries.
        case closing(Ending, retries: Bool)
        /// A signal has come, and running commands have until then to finish.
        case grace(Ending, until: Time)
        /// The output has been told to give up what is under way.
        case aborting(Ending)
        /// All that is left is to wait out the pace, if --linger asks for that.
        case lingering(Ending)
        case over
    }

    private(set) var phase = Phase.reading
    /// Whether all the input that is left could be read right now.
    private(set) var isInputFinite = false
    /// Whether the user has told the run to stop.
    private(set) var wasStopped = false

    /// Whether records may still have a first turn.
    var isOpen: Bool {
        switch phase {
        case .reading, .resting, .draining: true
        case .closing, .grace, .aborting, .lingering, .over: false
        }
    }

    var expectsInput: Bool { phase == .reading || phase == .resting }
    var isInputLive: Bool { phase == .reading && !isInputFinite }
    var isAborting: Bool { if case .aborting = phase { true } else { false } }
    var isInGrace: Bool { if case .grace = phase { true } else { false } }
    var allowsRetries: Bool { if case .closing(_, let retries) = phase { retries } else { isOpen } }

    /// Whether the run is ending for a reason that says nothing about its records.
    var isCutOff: Bool {
        if case .closing(let ending, _) = phase, ending.isForLater { return true }
        return isAborting || isInGrace || wasStopped
    }

    mutating func noteFiniteInput() { isInputFinite = true }
    mutating func beginRest() { if phase == .reading { phase = .resting } }
    mutating func endRest() { if phase == .resting { phase = .reading } }

    /// Notes that no more records will come. A failure of the input takes the place of its plain end.
    mutating func endInput(as ending: Ending) {
        if expectsInput || isOpen && ending.failure != nil { phase = .draining(ending) }
    }

    /// Ends the run early. A graver reason takes the place of an earlier one.
    /// - Returns: The step that the ending calls for at once, if any.
    mutating func end(_ ending: Ending) -> Step? {
        if ending == .stopped { wasStopped = true }
        switch (phase, ending) {
        case (.over, _), (.closing, .countReached), (.closing(_, retries: false), .stopped):
            break
        case (.lingering(let earlier), .readerLeft):
            return finish(earlier)
        case (_, .signalled):
            return abort(for: ending)
        case (.aborting, _), (.grace, _):
            break
        case (_, .broken), (_, .readerLeft):
            return abort(for: ending)
        case (.draining(.failed(let failure)), _) where ending.failure == nil && ending != .countReached,
            (.closing(.failed(let failure), _), _) where ending.failure == nil:
            phase = .closing(.failed(failure), retries: false)
        case (.reading, _), (.resting, _), (.draining, _), (.closing, _), (.lingering, _):
            phase = .closing(ending, retries: ending == .countReached)
        }
        return nil
    }

    /// Whether running commands may be given time before this ending takes effect. A second signal gives none.
    func allowsGrace(for ending: Ending) -> Bool { ending.allowsGrace && !isAborting && !isInGrace }

    mutating func beginGrace(for ending: Ending, until time: Time) { phase = .grace(ending, until: time) }
    mutating func noteDrained() { if case .draining(let ending) = phase { phase = .closing(ending, retries: true) } }
    mutating func beginLingering(_ ending: Ending) { phase = .lingering(ending) }

    mutating func abort(for ending: Ending) -> Step {
        phase = .aborting(ending)
        return .abort(ending)
    }

    mutating func finish(_ ending: Ending) -> Step {
        phase = .over
        return .finish(ending)
    }
}
