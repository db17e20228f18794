import Flow
import Messages
import Pacing
import Timing

/// `pace wait` and `pace try`: one turn, and then the end.
package final class SingleTurn {
    package enum Result: Equatable {
        case granted
        case refused(nextIn: Duration)
        case failed(Failure)
    }

    private let turns: SharedTurns
    private let bid: StoreBid
    private let scheduler: any Scheduler
    private let deadline: Duration?
    private let patientUntil: Duration?
    private let onEnd: (Result) -> Void
    private var turn = StoreTurn(lead: StoreTurn.longestLead, queues: true)
    /// When the next turn is, if the last answer was no.
    private var refusal: Duration?
    private lazy var alarm: any Alarm = scheduler.makeAlarm(.exact, for: self) { $0.advance() }

    /// - Parameter timeout: Zero takes a turn only if it is free now.
    package init(
        _ turns: SharedTurns, units: Int, timeout: Duration?, on scheduler: any Scheduler,
        onEnd: @escaping (Result) -> Void
    ) {
        self.turns = turns
        bid = StoreBid(key: nil, cost: Cost(records: 1, bytes: 0, units: units), least: .least)
        self.scheduler = scheduler
        self.onEnd = onEnd
        deadline = timeout.map { scheduler.now + $0 }
        patientUntil = timeout == .zero ? nil : deadline.map { $0 + .seconds(1) }
        // One who may not wait has no second chance, and a busy machine must not leave a race without its winner.
        if timeout == .zero { turns.turnLifetime = .seconds(86400) }
        advance()
    }

    private func advance() {
        let now = scheduler.now
        // A turn granted for after the deadline would be used up for nothing.
        if let deadline { turn.lead = min(max(deadline - now, .zero), StoreTurn.longestLead) }
        turn.queues = turn.lead > .zero
        switch turn.advice(on: bid, readyAt: .zero, at: now) {
        case .go:
            turns.noteUse()
            onEnd(.granted)
        case .ask(let question):
            // An answer that is under way gets a moment, since only it can tell a busy name from a dead store.
            alarm.set(for: patientUntil)
            turns.ask(question, then: take)
        case .awaitAnswer:
            turns.close(isUrgent: true) { [self] in
                onEnd(.failed(Failure("\(turns.storeName): no answer within the --timeout")))
            }
        case .wait(let time):
            guard let deadline, let refusal else { return alarm.set(for: time) }
            guard now >= deadline else { return alarm.set(for: min(time, deadline)) }
            onEnd(.refused(nextIn: max(refusal - now, .zero)))
        }
    }

    private func take(_ answer: StoreAnswer) {
        if case .failed(let failure) = answer { return onEnd(.failed(failure)) }
        refusal = if case .refused(let next, _, _) = answer { next } else { nil }
        turn.take(answer)
        advance()
    }
}
