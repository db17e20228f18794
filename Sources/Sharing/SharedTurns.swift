import Flow
import Messages
import Pacing

/// Gets one turn after another from a store, and rides out the store's outages.
package final class SharedTurns: TurnSource {
    private static let retryInterval = Duration.milliseconds(250)

    private let settings: ShareSettings
    private let store: any TurnStore
    private let scheduler: any Scheduler
    private let console: any Messenger
    private let patience: Duration
    private let caller = Int.random(in: 1..<1 << 52)
    private var outageStart: Duration?
    private var lateAnswers = 0
    private var mentioned: [SharedRule] = []

    /// The ticket of a turn that is, or may be, this caller's and has not been used.
    private var unused: Int?
    private var trip = Duration.zero
    private lazy var forfeit: any Alarm = scheduler.makeAlarm(.relaxed) { [unowned self] in close() }
    /// A turn that is not used within this time, beyond the usual trip, is handed back: it would crowd the next.
    var turnLifetime = Duration.milliseconds(50)

    /// - Parameter patience: How long an outage may last.
    package init(
        _ settings: ShareSettings, store: any TurnStore, patience: Duration, on scheduler: any Scheduler,
        console: any Messenger
    ) {
        self.settings = settings
        self.store = store
        self.patience = patience
        self.scheduler = scheduler
        self.console = console
    }

    var storeName: String { store.description }

    package func ask(_ question: StoreQuestion, then answer: @escaping (StoreAnswer) -> Void) {
        var request = TurnRequest(
            caller: caller, rules: settings.rules, delay: question.delay, lead: question.lead,
            joinsQueue: question.lead > .zero)
        request.trip = min(Microseconds(trip), SharedState.longestTrip)
        // Whatever became of the last ticket, the store counts it once.
        request.ticket = unused ?? request.ticket
        unused = request.ticket
        forfeit.set(for: nil)
        store.ask(request) { [self] result in
            switch result {
            case .success(let reply): answer(accept(reply))
            case .failure(let error): answer(endure(error))
            }
        }
    }

    package func noteUse() {
        unused = nil
        forfeit.set(for: nil)
    }

    package func close() {
        var request = TurnRequest(caller: caller, rules: [], delay: .zero, lead: .zero, joinsQueue: false)
        (request.ticket, request.handsBack) = (nil, unused.take())
        if request.handsBack != nil { store.ask(request) { _ in } }
    }

    private func accept(_ reply: TurnReply) -> StoreAnswer {
        let now = scheduler.now
        if let rule = reply.foreignRule, !mentioned.contains(rule) {
            mentioned.append(rule)
            console.notice("\(settings.name.quoted) is also held to \(rule.spelled), which another caller gave")
        }
        reply.notice.map(console.notice)
        trip = now - reply.askedAt
        let usualTrip = min(reply.usualTrip, .microseconds(SharedState.longestTrip))
        let end = reply.askedAt + reply.wait + usualTrip + turnLifetime
        lateAnswers = reply.isGranted && now + reply.wait > end ? lateAnswers + 1 : 0
        guard lateAnswers < 5 else {
            return endure(.passing("\(store.description) answers too late for a turn to be used"))
        }
        if outageStart.take() != nil { console.notice("\(store.description) answers again") }
        guard reply.isGranted else {
            unused = nil
            return .refused(nextTurn: now + reply.wait, comeBack: reply.askedAt + reply.comeBack)
        }
        if now + reply.wait <= end { forfeit.set(for: end + .milliseconds(1)) }
        return .granted(from: now + reply.wait, until: end, trip: min(trip, usualTrip))
    }

    private func endure(_ error: StoreError) -> StoreAnswer {
        let now = scheduler.now
        guard error.isPassing, now - (outageStart ?? now) < patience else {
            return .failed(Failure(error.reason + (outageStart == nil ? "" : "; giving up")))
        }
        if outageStart == nil {
            console.notice("\(error.reason); holding the records, and trying for \(patience.spelled)")
        }
        outageStart = outageStart ?? now
        return .unreachable(comeBack: now + Self.retryInterval)
    }
}

extension SharedRule {
    fileprivate var spelled: String {
        guard !isLimit else { return "--limit \(quota.spelled)" }
        return (quota.count == 1 ? quota.period.spelled : quota.spelled) + (burst > 1 ? " --burst \(burst)" : "")
    }
}
