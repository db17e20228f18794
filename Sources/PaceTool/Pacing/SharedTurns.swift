import Flow
import Sharing

/// Gets one turn after another from a store, and rides out the store's outages.
final class SharedTurns {
    enum Status {
        case go
        /// Nothing is to be done before this time.
        case wait(until: Duration)
        /// The store is being asked; `onAnswer` will be called.
        case asking
        case failed(Failure)
    }

    private enum State {
        case free(from: Duration)
        case asking
        case granted(at: Duration, until: Duration)
        case failed(Failure)
    }

    private static let retryInterval = Duration.milliseconds(250)

    private let settings: ShareSettings
    private let store: any TurnStore
    private let scheduler: any Scheduler
    private let console: Console
    private let patience: Duration
    private let caller = Int.random(in: 1..<1 << 52)
    private var state = State.free(from: .zero)
    private var outageStart: Duration?
    private var lateAnswers = 0
    private var mentioned: [SharedRule] = []
    private var isInsideAsk = false

    /// How far ahead a turn may be granted. With none, the caller does not queue either.
    var lead = TurnRequest.longestLead
    /// A turn that is not used within this time is forfeited, for by then it would crowd the next.
    var turnLifetime = Duration.milliseconds(50)
    var onAnswer: () -> Void = {}
    /// The time until the next free turn, if the last answer was no.
    private(set) var refusal: Duration?

    /// - Parameter patience: How long an outage may last.
    init(
        _ settings: ShareSettings, store: any TurnStore, patience: Duration, on scheduler: any Scheduler,
        console: Console
    ) {
        self.settings = settings
        self.store = store
        self.patience = patience
        self.scheduler = scheduler
        self.console = console
    }

    var storeName: String { store.description }
    /// Whether the store is expected to answer in a moment.
    var isAboutToKnow: Bool { if case .asking = state { outageStart == nil } else { false } }

    /// Where a caller stands who could use a turn from `earliest` on. It asks the store if the time for that has come.
    func status(readyAt earliest: Duration) -> Status {
        let now = scheduler.now
        switch state {
        case .asking:
            return .asking
        case .failed(let failure):
            return .failed(failure)
        case .granted(let time, let end) where max(now, earliest) <= end:
            return max(time, earliest) <= now ? .go : .wait(until: max(time, earliest))
        case .granted:
            state = .free(from: now)
        case .free(let time):
            guard max(time, earliest - lead) <= now else { return .wait(until: max(time, earliest - lead)) }
            ask(delay: earliest - now)
        }
        return status(readyAt: earliest)
    }

    func spend() {
        state = .free(from: .zero)
    }

    private func ask(delay: Duration) {
        (state, isInsideAsk) = (.asking, true)
        store.ask(
            TurnRequest(caller: caller, rules: settings.rules, delay: delay, lead: lead, joinsQueue: lead > .zero)
        ) { [self] result in
            switch result {
            case .success(let reply): accept(reply)
            case .failure(let error): endure(error)
            }
            if !isInsideAsk { onAnswer() }
        }
        isInsideAsk = false
    }

    private func accept(_ reply: TurnReply) {
        let now = scheduler.now
        if let rule = reply.foreignRule, !mentioned.contains(rule) {
            mentioned.append(rule)
            console.notice("\(settings.name.quoted) is also held to \(rule.spelled), which another caller gave")
        }
        let end = reply.askedAt + reply.wait + turnLifetime
        lateAnswers = reply.isGranted && now + reply.wait > end ? lateAnswers + 1 : 0
        guard lateAnswers < 5 else {
            return endure(.passing("\(store.description) answers too late for a turn to be used"))
        }
        if outageStart.take() != nil { console.notice("\(store.description) answers again") }
        refusal = reply.isGranted ? nil : reply.wait
        state =
            reply.isGranted ? .granted(at: now + reply.wait, until: end) : .free(from: reply.askedAt + reply.comeBack)
    }

    private func endure(_ error: StoreError) {
        let now = scheduler.now
        guard error.isPassing, now - (outageStart ?? now) < patience else {
            state = .failed(Failure(error.reason + (outageStart == nil ? "" : "; giving up")))
            return
        }
        if outageStart == nil {
            console.notice("\(error.reason); holding the records, and trying for \(patience.spelled)")
        }
        outageStart = outageStart ?? now
        state = .free(from: now + Self.retryInterval)
    }
}

extension SharedRule {
    fileprivate var spelled: String {
        guard !isLimit else { return "--limit \(quota.spelled)" }
        return (quota.count == 1 ? quota.period.spelled : quota.spelled) + (burst > 1 ? " --burst \(burst)" : "")
    }
}
