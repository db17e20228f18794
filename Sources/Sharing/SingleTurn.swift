import Flow
import Messages
import Pacing
import Timing
import Units

/// Takes the one turn that `pace wait` or `pace try` asks for, and reports the result.
package final class SingleTurn {
    package enum Result: Equatable {
        case granted
        case denied(nextIn: Time)
        case failed(Failure)
    }

    private let turns: SharedTurns
    private let bid: StoreBid
    private let scheduler: any Scheduler
    private let deadline: Time?
    private let answerDeadline: Time?
    private let onEnd: (Result) -> Void
    private var turn = StoreTurn(lead: StoreTurn.longestLead, queues: true)
    /// The time of the next turn, if the store denied the last request.
    private var nextTurnAfterDenial: Time?
    private lazy var alarm: any Alarm = scheduler.makeAlarm(.exact, for: self) { $0.advance() }

    /// - Parameter timeout: Zero takes a turn only if it is free now.
    package init(
        _ turns: SharedTurns, units: Int, timeout: Time?, on scheduler: any Scheduler,
        onEnd: @escaping (Result) -> Void
    ) {
        self.turns = turns
        let cost = Cost(records: 1, bytes: 0, units: units)
        bid = StoreBid(key: nil, cost: cost, least: cost)
        self.scheduler = scheduler
        self.onEnd = onEnd
        deadline = timeout.map { scheduler.now + $0 }
        answerDeadline = timeout == .zero ? nil : deadline.map { $0 + .seconds(1) }
        // A caller that may not wait cannot ask again. Its turn must not expire on a busy machine, or none of several
        // competing callers might get one.
        if timeout == .zero { turns.turnLifetime = .seconds(86400) }
    }

    package func start() { advance() }

    private func advance() {
        let now = scheduler.now
        // A turn granted for after the deadline would be used up for nothing.
        if let deadline { turn.lead = min(max(deadline - now, .zero), StoreTurn.longestLead) }
        turn.queues = turn.lead > .zero
        switch turn.advice(on: bid, readyAt: .zero, at: now) {
        case .go:
            turns.noteUse(by: 0)
            onEnd(.granted)
        case .ask(let question):
            // A pending answer gets a moment beyond the deadline, because only the answer can tell a busy name from a
            // store that is down.
            alarm.set(for: answerDeadline)
            turns.ask(question, then: take)
        case .awaitAnswer:
            turns.close(isUrgent: true) { [self] in
                onEnd(.failed(Failure("\(turns.storeName): no answer within the --timeout")))
            }
        case .wait(let time):
            guard let deadline, let nextTurnAfterDenial else { return alarm.set(for: time) }
            guard now >= deadline else { return alarm.set(for: min(time, deadline)) }
            onEnd(.denied(nextIn: max(nextTurnAfterDenial - now, .zero)))
        }
    }

    private func take(_ answer: StoreAnswer) {
        if case .failed(let failure) = answer { return onEnd(.failed(failure)) }
        nextTurnAfterDenial = if case .denied(let next, _, _) = answer { next } else { nil }
        turn.take(answer)
        advance()
    }
}
