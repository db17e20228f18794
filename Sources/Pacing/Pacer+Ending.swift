import Messages
import Records
import Timing

/// The ways in which a run ends.
extension Pacer {

    var isAborting: Bool { if case .aborting = phase { true } else { false } }

    /// Whether records may still have a first turn.
    var isOpen: Bool {
        switch phase {
        case .reading, .draining: true
        case .closing, .grace, .aborting, .lingering, .over: false
        }
    }

    /// Takes an ending that comes from outside. Running commands may be given time first.
    mutating func end(_ ending: Ending, at now: Duration) {
        guard ending.allowsGrace, let grace = plan.jobs?.grace, grace > .zero, !isAborting, !isInGrace,
            case let running = jobs.count(where: { $0.rest == nil }), running > 0
        else { return end(ending) }
        phase = .grace(ending, until: now + grace)
        giveUpRetries()
        steps.add(
            .notice("waiting up to \(grace.spelled) for \(running.counting("command")); a second signal is passed on"))
    }

    var isInGrace: Bool { if case .grace = phase { true } else { false } }

    /// Whether the run is ending for a reason that says nothing about its records.
    var isCutOff: Bool {
        if case .closing(.held, _) = phase { return true }
        return isAborting || isInGrace || steering.isStopped
    }

    /// The one way to end early. A graver reason takes the place of an earlier one.
    mutating func end(_ ending: Ending) {
        switch (phase, ending) {
        case (.over, _), (.closing, .countReached), (.closing(_, retries: false), .stopped):
            return
        case (.lingering(let earlier), .readerLeft):
            finish(earlier)
        case (_, .signalled):
            abort(for: ending)
        case (.aborting, _), (.grace, _):
            return
        case (_, .broken), (_, .readerLeft):
            abort(for: ending)
        case (.draining(.failed(let failure)), _) where ending.failure == nil && ending != .countReached,
            (.closing(.failed(let failure), _), _) where ending.failure == nil:
            phase = .closing(.failed(failure), retries: false)
        case (.reading, _), (.draining, _), (.closing, _), (.lingering, _):
            phase = .closing(ending, retries: ending == .countReached)
        }
        if !allowsRetries { giveUpRetries() }
    }

    var allowsRetries: Bool {
        if case .closing(_, let retries) = phase { retries } else { isOpen }
    }

    /// Takes no more input, and ends with `failure` when what is in the buffer has gone.
    mutating func cutInput(because failure: Failure) {
        guard isOpen else { return }
        phase = .draining(.failed(failure))
        steps.settle(intake.trim(to: .nothing, fromFront: true), as: .unsent)
        steps.add(.stopReading)
    }

    mutating func abort(for ending: Ending) {
        phase = .aborting(ending)
        steps.add(.abort(ending))
    }

    /// What was under way has been accounted for by now, which keeps the order of the input.
    /// It goes a part at a time, so as not to hold a full buffer twice, and says whether it is through.
    mutating func leaveRestUnsent() -> Bool {
        var rest: [Run] = []
        while rest.count < 1024, let (run, _) = buffer.removeOldest() { rest.append(run) }
        let end = buffer.isEmpty ? .max : rest.last?.position ?? 0
        rest += changeFastTrack { $0.removeAll(before: end) }
        steps.settle(rest.sorted { $0.position < $1.position }, as: .unsent)
        guard buffer.isEmpty else { return false }
        steps.settle(intake.trim(to: .nothing, fromFront: true), as: .unsent)
        steps.add(.stopReading)
        return true
    }

    mutating func finish(_ ending: Ending) {
        phase = .over
        steps.add(.finish(ending))
    }
}
