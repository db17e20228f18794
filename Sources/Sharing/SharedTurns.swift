import Flow
import Messages
import Pacing
import Timing
import Units

/// Gets one turn after another from a store, and rides out the store's outages.
package final class SharedTurns: TurnSource {
    private static let retryInterval = Time.milliseconds(250)

    private let settings: ShareSettings
    private let store: any TurnStore
    private let scheduler: any Scheduler
    private let console: any Messenger
    private let patience: Time
    private let caller = Int.random(in: 1..<1 << 52)
    private var outageStart: Time?
    private var lateAnswers = 0
    private var mentioned: [SharedRule] = []

    /// The request for a turn that is, or may be, this caller's and has not been used.
    private var unused: TurnRequest?
    /// The end of each hold that the store has not heard of yet, by the key that is held.
    private var holds: [[UInt8]?: Time] = [:]
    private var isAsking = false
    private var backlog = Deque<() -> Void>()
    private var lastHoldNoticed = Time.zero
    private var trip = Time.zero
    private lazy var forfeit: any Alarm = scheduler.makeAlarm(.relaxed, for: self) { $0.handBack() }
    /// A turn that is not used within this time, beyond the usual trip, is handed back. Used later, it would
    /// come too close to the next turn.
    var turnLifetime = Time.milliseconds(50)

    /// - Parameter patience: How long an outage may last.
    package init(
        _ settings: ShareSettings, store: any TurnStore, patience: Time, on scheduler: any Scheduler,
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
        guard holds.isEmpty else {
            return sendHolds { [self] error in
                if let error { answer(endure(error)) } else { ask(question, then: answer) }
            }
        }
        var request = request(key: question.bid.key, cost: question.bid.cost)
        request.delay = Microseconds(max(question.delay, .zero))
        request.lead = Microseconds(max(min(question.lead, StoreTurn.longestLead), .zero))
        request.joinsQueue = question.joinsQueue
        request.trip = min(Microseconds(trip), SharedState.longestTrip)
        if unused?.key != request.key || unused?.cost != request.cost { handBack() }
        // The store counts a ticket only once, so asking again with the same ticket cannot take a second turn.
        request.ticket = unused?.ticket ?? .random(in: 1..<1 << 52)
        unused = request
        forfeit.set(for: nil)
        send(request) { [self] result in
            switch result {
            case .success(let reply): answer(accept(reply, isWaiting: question.joinsQueue))
            case .failure(let error): answer(endure(error))
            }
        }
    }

    package func noteUse() {
        unused = nil
        forfeit.set(for: nil)
    }

    package func hold(for length: Time, key: [UInt8]?) {
        holds[key] = max(holds[key] ?? .zero, scheduler.now + length)
        sendHolds { _ in }
    }

    package func close(isUrgent: Bool, then done: @escaping () -> Void) {
        handBack()
        guard !isUrgent else { return done() }
        sendHolds { [self] error in
            if let error {
                console.notice("\(error.reason); other processes have not been told that the server asked for a hold")
            }
            done()
        }
    }

    private func request(key: [UInt8]?, cost: Cost) -> TurnRequest {
        TurnRequest(caller: caller, rules: settings.rules, keyRules: settings.keyRules, key: key, cost: cost)
    }

    private func handBack() {
        guard var request = unused.take() else { return }
        request.handsBack = request.ticket
        request.ticket = nil
        request.joinsQueue = false
        store.ask(request) { _ in }
    }

    /// Tells the store of one hold after another. A hold that the store has not confirmed is kept for the next call.
    private func sendHolds(then done: @escaping (StoreError?) -> Void) {
        guard let (key, until) = holds.first else { return done(nil) }
        var request = request(key: key, cost: .least)
        request.hold = max(Microseconds(until - scheduler.now), 1)
        send(request) { [self] result in
            if case .failure(let error) = result { return done(error) }
            if holds[key] == until { holds[key] = nil }
            sendHolds(then: done)
        }
    }

    /// Sends requests one at a time, so that a connection is never made twice at once.
    private func send(_ request: TurnRequest, then reply: @escaping (Result<TurnReply, StoreError>) -> Void) {
        guard !exchange(&isAsking, with: true) else { return backlog.append { [self] in send(request, then: reply) } }
        store.ask(request) { [self] result in
            isAsking = false
            backlog.popFirst()?()
            reply(result)
        }
    }

    private func accept(_ reply: TurnReply, isWaiting: Bool) -> StoreAnswer {
        let now = scheduler.now
        if let rule = reply.foreignRule, !mentioned.contains(rule) {
            mentioned.append(rule)
            console.notice(
                "\(settings.name.quoted) is also subject to \(rule.spelled), which another process uses with this name")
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
            if isWaiting { explainWait(in: reply, at: now) }
            return refusal(in: reply, at: now)
        }
        if now + reply.wait <= end { forfeit.set(for: end + .milliseconds(1)) }
        return .granted(from: now + reply.wait, until: end, trip: min(trip, usualTrip))
    }

    private func explainWait(in reply: TurnReply, at now: Time) {
        let subject = (reply.decision.isAboutKey ? "a key of " : "") + settings.name.quoted
        let hold = Time.microseconds(reply.decision.hold)
        if now + hold > max(lastHoldNoticed, now) + .seconds(1) {
            lastHoldNoticed = now + hold
            console.notice("\(subject) is held for \(hold.rough), because a server asked another process to wait")
        } else if hold == .zero, reply.wait > .seconds(10) {
            console.hint(
                "another process has used the turns of \(subject); the next turn is in \(reply.wait.rough), so pace waits",
                on: "share",
                until: now + reply.wait)
        }
    }

    private func refusal(in reply: TurnReply, at now: Time) -> StoreAnswer {
        let heldUntil = reply.decision.hold > 0 ? now + .microseconds(reply.decision.hold) : nil
        guard !reply.decision.isAboutKey else { return .keyRefused(nextTurn: now + reply.wait, heldUntil: heldUntil) }
        // Anyone may reset the name meanwhile, so a long wait is taken in naps.
        let nap = min(reply.comeBack, .microseconds(SharedState.longestNap))
        return .refused(nextTurn: now + reply.wait, comeBack: reply.askedAt + nap, heldUntil: heldUntil)
    }

    private func endure(_ error: StoreError) -> StoreAnswer {
        let now = scheduler.now
        guard error.isPassing, now - (outageStart ?? now) < patience else {
            return .failed(Failure(error.reason + (outageStart == nil ? "" : "; giving up")))
        }
        if outageStart == nil {
            console.notice(
                "\(error.reason); nothing is released without the store; trying again for up to \(patience.spelled)")
        }
        outageStart = outageStart ?? now
        return .unreachable(comeBack: now + Self.retryInterval)
    }
}
