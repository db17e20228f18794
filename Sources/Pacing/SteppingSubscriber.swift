import Flow
import Messages
import Records
import Units

/// Is shown each wait of the pacer.
package protocol WaitObserver: AnyObject {
    /// - Returns: When the observer wants to be shown the wait again, if the wait lasts that long.
    func observe(_ wait: WakeUpPlan, of pacer: borrowing Pacer, at now: Time) -> Time?
}

/// Takes the pacer's steps one at a time, and waits between them on the pipeline's one timer.
package final class SteppingSubscriber: Subscriber {
    /// How long it goes on before signals and other events get their turn.
    private static let longestStretch = Time.milliseconds(10)

    package private(set) var pacer: Pacer
    private let output: any Output
    private let store: (any TurnSource)?
    private let ledger: Ledger
    private let calendar: any TimeOfDay
    private let scheduler: any Scheduler
    private let onEnd: (Ending) -> Void
    private var subscription: (any Subscription)?
    private var hasBegun = false
    private var isStepping = false
    private let precision: Precision
    private let isDryRun: Bool
    /// What the pacer last said that it waits for.
    package private(set) var wait = WakeUpPlan()
    package var waitObservers: [any WaitObserver] = []
    /// Is told of each settlement, and saves them before each release and each wait.
    package unowned var books: (any Bookkeeping)? {
        didSet { ledger.books = books }
    }
    private lazy var alarm: any Alarm = scheduler.makeAlarm(precision, for: self) { $0.step() }

    package init(
        _ plan: Plan, to output: any Output, store: (any TurnSource)? = nil, ledger: Ledger, calendar: any TimeOfDay,
        on scheduler: any Scheduler, onEnd: @escaping (Ending) -> Void
    ) {
        var plan = plan
        if plan.followsCalendar { plan.rules.clockOrigin = calendar.wallTime(at: .zero) }
        pacer = Pacer(plan, output: output.limits, longestHeadStart: scheduler.longestSpin)
        precision = plan.precision
        isDryRun = plan.isDryRun
        self.output = output
        self.store = store
        self.ledger = ledger
        self.calendar = calendar
        self.scheduler = scheduler
        self.onEnd = onEnd
        output.onChange = { [unowned self] in step() }
    }

    package func begin(_ subscription: any Subscription) {
        self.subscription = subscription
        hasBegun = true
        step()
    }

    package func receive(_ parcels: [Parcel]) { handle(.arrived(parcels)) }
    package func end(_ completion: Completion) { handle(.inputEnded(completion)) }
    package func noteFile(at position: Int) { handle(.fileBegins(at: position)) }
    package func noteFiniteInput() { handle(.inputIsFinite) }
    package func noteRest() { handle(.inputRests) }
    package func stop(because ending: Ending) { handle(.ended(ending)) }

    /// Takes an order in, or refuses it and changes nothing.
    /// - Parameter accepted: Is called before any record goes, because the last of them ends the program.
    package func steer(_ order: Order, accepted: () -> Void) throws(Failure) {
        try pacer.steer(order, lastRead: ledger.lastPosition, at: scheduler.now)
        if case .jobs(let count) = order { output.setJobs(count) }
        accepted()
        step()
    }

    package func resume(from earlier: SavedRules) { pacer.conveyor.resume(from: earlier, at: scheduler.now) }

    package var hasUrgentRulesToSave: Bool { pacer.conveyor.hasUrgentRulesToSave }

    package func takeSavedRules(isWhole: Bool) -> RulesToSave {
        guard isWhole else { return pacer.conveyor.takeChangedRules(at: scheduler.now) }
        return pacer.conveyor.takeWholeRules(at: scheduler.now) { [self] in pacer.conveyor.history(of: $0) }
    }

    private func handle(_ event: Event) {
        pacer.handle(event, at: scheduler.now)
        step()
    }

    /// Takes steps until the pacer waits. This is a loop rather than a recursion: an event that a step causes at once is
    /// only passed to the pacer, and is acted on here.
    package func step() {
        // A request for input would be lost before there is a subscription.
        guard hasBegun, !output.hasFurtherOutcomes, !exchange(&isStepping, with: true) else { return }
        defer {
            isStepping = false
            books?.commit()
        }
        let deadline = scheduler.now + Self.longestStretch
        while case let now = scheduler.now, now < deadline {
            let stage = Downstream(
                condition: output.condition, availability: output.availability, awaitedPosition: output.awaitedPosition,
                isCongested: books?.isBehind == true)
            switch pacer.next(at: now, before: stage) {
            case .release(let release):
                deliver(release)
            case .mark(let mark):
                if case .pending(let promise) = output.deliver(mark) { promise.whenKept { [self] _ in step() } }
            case .settle(let settlement): output.conclude(settlement, in: ledger)
            case .stepBack(let step): ledger.enter(step)
            case .notice(let message): ledger.console.notice(message)
            case .hint(let message): ledger.console.hint(message, on: message)
            case .read(let demand): subscription?.request(demand)
            case .stopReading: subscription.take()?.cancel()
            case .readClock:
                let origin = calendar.wallTime(at: now) - now
                // Nobody sets the clock of a dry run.
                handle(
                    .clockRead(
                        ClockReading(origin: origin, lifetime: isDryRun ? .seconds(1 << 30) : ClockReading.interval)))
            case .tellOfTimeOff where isDryRun: break
            case .tellOfTimeOff(let end):
                let time = calendar.spelled(end - .milliseconds(500))
                ledger.console.notice("--at: the timetable is off, so nothing is released until \(time)")
            case .ask(let question): store?.ask(question) { [self] in handle(.storeAnswered($0)) }
            case .shareHold(let length, let key): store?.hold(for: length, key: key)
            case .prepareOutput: if let failure = output.prepare() { handle(.ended(.failed(failure))) }
            case .abort(let ending): output.abort(for: ending)
            case .wait(let wait):
                self.wait = wait
                if !wait.isRecordDue { output.standDown() }
                for observer in waitObservers { self.wait.wake(at: observer.observe(wait, of: pacer, at: now)) }
                return alarm.set(for: self.wait.wakeTime)
            case .finish(let ending):
                guard let store else { return onEnd(ending) }
                // Those who come later must hear of a hold, but a signal is not kept waiting for that.
                store.close(isUrgent: ending.isSignal) { [self] in onEnd(ending) }
            }
        }
        alarm.set(for: scheduler.now)
    }

    private func deliver(_ release: borrowing Release) {
        if let failure = books?.commitBeforeRelease() {
            return handle(.outcome(of: release.number, .impossible(failure)))
        }
        let number = release.number
        store?.noteUse(by: number)
        switch output.deliver(release) {
        case .done(let outcome):
            take(outcome, of: number)
        case .pending(let promise) where pacer.conveyor.gate.settings.runsCommands:
            ledger.noteAttempt(at: release.start)
            promise.whenKept { [self, start = release.start] in
                ledger.note($0, ofAttemptAt: start)
                take($0, of: number)
            }
            handle(.begun(number))
        case .pending(let promise):
            promise.whenKept { [self] in take($0, of: number) }
        }
    }

    private func take(_ outcome: Outcome, of number: Int) {
        store?.noteOutcome(of: number, cost: outcome.trueCost)
        handle(.outcome(of: number, outcome))
    }
}
