import Records

/// Why a record left the pipeline unreleased.
package enum Loss {
    case overflow
    /// It waited longer than allowed.
    case age
    /// An option exists to leave it out.
    case intended
    /// The work that it was released to did not succeed.
    case failed
    /// The stream ended early.
    case unsent
}

/// The end of a stream whose buffer overflowed under the `fail` policy.
package struct BufferOverflow: Error, Equatable {
    /// The record that did not fit.
    package let position: Int
}

/// Judges arriving records before they wait.
package protocol Screen: AnyObject {
    /// Whether a single record may wait.
    func admits(_ record: Run) -> Bool
    /// These records wait no longer.
    func forget(_ run: Run)
}

/// The stage where records wait. It moves them from its publisher into a backlog, and from there to its subscriber.
package final class Buffer: Publisher, Subscriber {
    private let backlog: any Backlog
    private let screens: [any Screen]
    private let maxAge: Duration?
    private let gathers: Bool
    private let scheduler: any Scheduler
    private let lose: ([Run], Loss) -> Void

    private let downstream = Downstream()
    private var upstream: (any Subscription)?
    private var upstreamOffer: Offer?
    private var isUpstreamAsked = false
    private var completion: Completion?
    private var isSubscriberBusy = false
    private var isPumping = false
    private lazy var alarm: any Alarm = scheduler.makeAlarm(.exact) { [weak self] in self?.pump() }

    /// The most records that have had to wait at one time.
    package private(set) var peak = 0

    /// - Parameter gathers: Whether to take in all that a request has room for before answering it. Otherwise each
    ///   record has the chance to leave before the next is judged.
    package init(
        _ backlog: any Backlog, screens: [any Screen] = [], maxAge: Duration? = nil, gathers: Bool = true,
        on scheduler: any Scheduler, lose: @escaping ([Run], Loss) -> Void
    ) {
        self.backlog = backlog
        self.screens = screens
        self.maxAge = maxAge
        self.gathers = gathers
        self.scheduler = scheduler
        self.lose = lose
    }

    package var isEmpty: Bool { backlog.count == 0 }

    // MARK: As a publisher

    package func subscribe(_ subscriber: any Subscriber) {
        downstream.open(to: subscriber, from: self)
    }

    package func request(_ demand: Demand) {
        downstream.ask(demand)
        pump()
    }

    package func setBusy(_ isBusy: Bool) {
        isSubscriberBusy = isBusy
        pump()
    }

    package func cancel() {
        downstream.close()
        abandon()
    }

    // MARK: As a subscriber

    package func begin(_ subscription: any Subscription) {
        upstream = subscription
        pump()
    }

    package func receive(_ answer: Answer) {
        isUpstreamAsked = false
        switch answer {
        case .offer(let offer): upstreamOffer = offer
        case .records(let runs): runs.forEach(admit)
        }
        pump()
    }

    package func end(_ completion: Completion) {
        upstream = nil
        upstreamOffer = nil
        self.completion = completion
        do {
            try backlog.close()
        } catch {
            fail(error)
        }
        pump()
    }

    // MARK: Moving records

    /// Does all that can be done now. Call it after changing what the backlog holds ready.
    package func pump() {
        guard !isPumping else { return }
        isPumping = true
        defer { isPumping = false }
        do {
            while downstream.isOpen, try advance() {}
        } catch {
            fail(error)
        }
    }

    /// Takes the most urgent step, and says whether there was one.
    private func advance() throws -> Bool {
        let now = scheduler.now
        if dropAged(at: now) { return true }
        var wake = expiry
        if let demand = downstream.demand {
            let readiness = try backlog.next(at: now)
            if case .ready(let offer) = readiness {
                if gathers, pull(backlog.shortfall(of: demand)) { return true }
                let runs = backlog.remove(demand, at: now)
                forget(runs)
                downstream.answer(runs, or: offer)
                return true
            }
            if pull(backlog.shortfall(of: demand)) { return true }
            if case .notBefore(let time) = readiness {
                guard time > now else { return true }
                wake = min(time, wake ?? time)
            }
            downstream.lapse()
        }
        if backlog.count == 0, let completion {
            alarm.set(for: nil)
            downstream.end(completion)
            return false
        }
        // A busy subscriber is about to ask, so what it has not taken yet is no overflow.
        if !isSubscriberBusy, shedExcess() || pull(backlog.room) { return true }
        alarm.set(for: wake)
        return false
    }

    /// Learns what the publisher has ready, or takes it in as far as `demand` allows. Says whether it asked.
    private func pull(_ demand: Demand) -> Bool {
        guard let upstream, !isUpstreamAsked else { return false }
        if let upstreamOffer, !demand.admits(upstreamOffer) { return false }
        let request = upstreamOffer == nil ? .offer : screens.isEmpty ? demand : demand.capped(by: .one)
        upstreamOffer = nil
        isUpstreamAsked = true
        upstream.request(request)
        return true
    }

    private func admit(_ run: Run) {
        if screens.allSatisfy({ $0.admits(run) }) {
            discard(backlog.append(run), .intended)
        } else {
            lose([run], .intended)
        }
    }

    private func shedExcess() -> Bool {
        let excess = backlog.removeExcess()
        peak = max(peak, backlog.capacity.records == 0 ? 0 : backlog.count)
        guard let first = excess.first else { return false }
        if backlog.capacity.overflow == .fail {
            discard(excess, .unsent)
            upstream?.cancel()
            end(.failed(BufferOverflow(position: first.position)))
        } else {
            discard(excess, .overflow)
        }
        return true
    }

    /// The first moment at which the oldest record has waited too long.
    private var expiry: Duration? {
        guard let maxAge, let oldest = backlog.oldest else { return nil }
        return oldest.since + maxAge + .nanoseconds(1)
    }

    private func dropAged(at now: Duration) -> Bool {
        guard let expiry, expiry <= now else { return false }
        discard(backlog.removeOldest(), .age)
        return true
    }

    private func fail(_ error: any Error) {
        abandon()
        downstream.end(.failed(error))
    }

    private func abandon() {
        alarm.set(for: nil)
        while !isEmpty { discard(backlog.removeOldest(), .unsent) }
        upstream.take()?.cancel()
    }

    private func discard(_ runs: [Run], _ loss: Loss) {
        forget(runs)
        if !runs.isEmpty { lose(runs, loss) }
    }

    private func forget(_ runs: [Run]) {
        for screen in screens { runs.forEach(screen.forget) }
    }
}
