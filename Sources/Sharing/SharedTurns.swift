import Flow
import Messages
import Pacing
import Timing
import Units

/// Gets one turn after another from a store, and rides out the store's outages.
package final class SharedTurns: TurnSource {
    private let settings: ShareSettings
    private let line: StoreLine
    private var store: any TurnStore { line.store }
    private let scheduler: any Scheduler
    private let console: any Messenger
    private let caller = Int.random(in: 1..<1 << 52)
    private var outage: Outage
    private var lateAnswers = 0
    private var mentioned: [SharedRule] = []

    /// The request for a turn that is, or may be, this caller's and has not been used.
    private var unused: TurnRequest?
    /// The end of each hold that the store has not heard of yet, by the key that is held.
    private var holds: [[UInt8]?: Time] = [:]
    /// When the latest turn was granted for, on the clock of each account.
    private var timesOfTurn: [Microseconds] = []
    /// The turns that have been used and whose true cost may yet be reported, by the number of their release.
    private var openTurns: [Int: (request: TurnRequest, times: [Microseconds])] = [:]
    /// The corrections that the store has not heard of yet.
    private var corrections = Deque<TurnRequest>()
    private var correctionCount = 0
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
        line = StoreLine(to: store)
        outage = Outage(patience: patience, console: console)
        self.scheduler = scheduler
        self.console = console
    }

    var storeName: String { store.description }

    package func ask(_ question: StoreQuestion, then answer: @escaping (StoreAnswer) -> Void) {
        guard holds.isEmpty, corrections.isEmpty else {
            return sendNews { [self] error in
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
        line.send(request) { [self, earlierCorrections = correctionCount] result in
            switch result {
            case .success(let reply) where !reply.isGranted && correctionCount != earlierCorrections:
                // Units that have been given back meanwhile may have made room.
                ask(question, then: answer)
            case .success(let reply): answer(accept(reply, to: question))
            case .failure(let error): answer(endure(error))
            }
        }
    }

    package func noteUse(by release: Int) {
        openTurns[release] = unused.take().map { ($0, timesOfTurn) }
        forfeit.set(for: nil)
    }

    package func noteOutcome(of release: Int, cost: TrueCost?) {
        guard case (var request, let times)? = openTurns.removeValue(forKey: release),
            let trueCost = cost?.replacing(request.cost),
            trueCost != request.cost
        else { return }
        (request.ticket, request.joinsQueue) = (nil, false)
        request.correction = TurnRequest.Correction(
            units: trueCost.units - request.cost.units, times: times, isWholeRefund: cost == .nothing)
        corrections.append(request)
        correctionCount += 1
        sendNews { _ in }
    }

    package func hold(for length: Time, key: [UInt8]?) {
        holds[key] = max(holds[key] ?? .zero, scheduler.now + length)
        sendNews { _ in }
    }

    package func close(isUrgent: Bool, then done: @escaping () -> Void) {
        handBack()
        guard !isUrgent else { return done() }
        sendNews { [self] error in
            if let error {
                console.notice(
                    "\(error.reason); other processes have not been told \(holds.isEmpty ? "the true cost of a turn" : "of a hold")"
                )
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

    /// Tells the store of one correction and one hold after another. What the store has not confirmed is kept for the next
    /// call, except for a refund, which must never count twice.
    private func sendNews(then done: @escaping (StoreError?) -> Void) {
        if let request = corrections.popFirst() {
            return line.send(request) { [self] result in
                guard case .failure(let error) = result else { return sendNews(then: done) }
                if !request.isRefund { corrections.append(request) }
                done(error)
            }
        }
        guard let (key, until) = holds.first else {
            return correctionCount == 0 ? done(nil) : line.whenIdle { done(nil) }
        }
        var request = request(key: key, cost: .least)
        request.hold = max(Microseconds(until - scheduler.now), 1)
        line.send(request) { [self] result in
            if case .failure(let error) = result { return done(error) }
            if holds[key] == until { holds[key] = nil }
            sendNews(then: done)
        }
    }

    private func accept(_ reply: TurnReply, to question: StoreQuestion) -> StoreAnswer {
        let now = scheduler.now
        if let rule = reply.decision.rule, !(settings.rules + settings.keyRules + mentioned).contains(rule) {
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
        outage.noteAnswer(from: store.description)
        guard reply.isGranted else {
            unused = nil
            if let room = room(in: reply.decision, forLessThan: question.bid) { return .tooLarge(room: room) }
            if question.joinsQueue { explainWait(in: reply, at: now) }
            return denial(in: reply, at: now)
        }
        timesOfTurn = reply.decision.clocks.map { $0.now + reply.decision.wait }
        if now + reply.wait <= end { forfeit.set(for: end + .milliseconds(1)) }
        return .granted(from: now + reply.wait, until: end, trip: min(trip, usualTrip))
    }

    /// The room that a limit has left, if a smaller batch would fit better. Even if not one record fits, the wait for that
    /// one record may be shorter.
    private func room(in decision: Decision, forLessThan bid: StoreBid) -> Cost? {
        guard let rule = decision.rule, rule.isLimit, rule.measure != .records,
            bid.cost[rule.measure] > max(decision.room, bid.least[rule.measure])
        else { return nil }
        var room = Cost.unlimited
        room[rule.measure] = decision.room
        return room
    }

    private func explainWait(in reply: TurnReply, at now: Time) {
        let subject = (reply.decision.isAboutKey ? "a key of " : "") + settings.name.quoted
        let hold = Time.microseconds(reply.decision.hold)
        if now + hold > max(lastHoldNoticed, now) + .seconds(1) {
            lastHoldNoticed = now + hold
            console.notice("\(subject) is held for \(hold.rough), because of what a server answered to another process")
        } else if hold == .zero, reply.wait > .seconds(10), let rule = reply.decision.rule, rule.kind == .calendar {
            console.hint(
                "\(rule.spelled) of \(subject) is used up; it is reset in \(reply.wait.rough), so pace waits",
                on: "share",
                until: now + reply.wait)
        } else if hold == .zero, reply.wait > .seconds(10) {
            console.hint(
                "another process has used the turns of \(subject); the next turn is in \(reply.wait.rough), so pace waits",
                on: "share",
                until: now + reply.wait)
        }
    }

    private func denial(in reply: TurnReply, at now: Time) -> StoreAnswer {
        let heldUntil = reply.decision.hold > 0 ? now + .microseconds(reply.decision.hold) : nil
        guard !reply.decision.isAboutKey else { return .keyDenied(nextTurn: now + reply.wait, heldUntil: heldUntil) }
        // Anyone may reset the name meanwhile, so a long wait is taken in naps.
        let nap = min(reply.comeBack, .microseconds(SharedState.longestNap))
        return .denied(nextTurn: now + reply.wait, comeBack: reply.askedAt + nap, heldUntil: heldUntil)
    }

    private func endure(_ error: StoreError) -> StoreAnswer {
        do {
            try outage.endure(error, at: scheduler.now)
            return .unreachable(comeBack: scheduler.now + Outage.retryInterval)
        } catch {
            return .failed(error)
        }
    }
}
