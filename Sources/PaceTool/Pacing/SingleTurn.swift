import Flow
import Sharing

/// `pace wait` and `pace try`: one turn, and then the end.
final class SingleTurn {
    private let turns: SharedTurns
    private let scheduler: any Scheduler
    private let console: Console
    private let deadline: Duration?
    private let patientUntil: Duration?
    private let isVerbose: Bool
    private let onEnd: (ExitStatus) -> Void
    private lazy var alarm: any Alarm = scheduler.makeAlarm(.exact) { [unowned self] in advance() }

    /// - Parameter timeout: Zero takes a turn only if it is free now.
    init(
        _ turns: SharedTurns, timeout: Duration?, isVerbose: Bool, on scheduler: any Scheduler, console: Console,
        onEnd: @escaping (ExitStatus) -> Void
    ) {
        self.turns = turns
        self.scheduler = scheduler
        self.console = console
        self.isVerbose = isVerbose
        self.onEnd = onEnd
        deadline = timeout.map { scheduler.now + $0 }
        patientUntil = timeout == .zero ? nil : deadline.map { $0 + .seconds(1) }
        // One who may not wait has no second chance, and a busy machine must not leave a race without its winner.
        if timeout == .zero { turns.turnLifetime = .longestAllowed }
        turns.onAnswer = { [unowned self] in advance() }
        advance()
    }

    private func advance() {
        // A turn granted for after the deadline would be used up for nothing.
        if let deadline { turns.lead = min(max(deadline - scheduler.now, .zero), TurnRequest.longestLead) }
        switch turns.status(readyAt: .zero) {
        case .go:
            onEnd(.success)
        case .asking:
            // An answer that is under way gets a moment, since only it can tell a busy name from a dead store.
            guard let limit = patientUntil else { return }
            guard scheduler.now >= limit else { return alarm.set(for: limit) }
            console.report(Failure("\(turns.storeName): no answer within the --timeout"))
            onEnd(.failure)
        case .failed(let failure):
            console.report(failure)
            onEnd(failure.status)
        case .wait(let time):
            guard let deadline, let refusal = turns.refusal else { return alarm.set(for: time) }
            guard scheduler.now >= deadline else { return alarm.set(for: min(time, deadline)) }
            if isVerbose { console.print("the next turn is in \(refusal.rough)".asMessage) }
            onEnd(.notYourTurn)
        }
    }
}
