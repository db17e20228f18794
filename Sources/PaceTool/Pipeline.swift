import Flow
import Platform
import Records
import Timing

/// The stages between a source and the output, assembled as the settings ask. It makes no system call of its own.
final class Pipeline {
    private let settings: Settings
    private let scheduler: any Scheduler
    private let ledger: Ledger
    private var onEnd: ((Completion) -> Void)?
    /// Ticks are made on demand, so they have nothing to wait in.
    private var room: WaitingRoom?
    private var tail: (any Subscription)?
    private var releaser: (any Releaser)?
    private(set) var isStopping = false
    /// The reasons for which the buffer should hold the input back rather than overflow.
    private var busy = (output: false, store: false) {
        didSet { tail?.setBusy(busy.output || busy.store) }
    }
    private var lingering: (any Alarm)?

    private(set) lazy var turnstile: Turnstile = Turnstile(
        Schedule(room?.rules ?? settings.rules, seed: settings.seed),
        count: settings.count, batch: settings.batch, backlog: room?.timed, on: scheduler
    ) { [unowned self] in releaser?.close(because: $0) }

    /// - Parameter onEnd: Is called once, unless the pipeline is stopped first.
    init(
        _ settings: Settings, on scheduler: any Scheduler, ledger: Ledger, console: Console,
        onEnd: @escaping (Completion) -> Void
    ) {
        self.settings = settings
        self.scheduler = scheduler
        self.ledger = ledger
        self.onEnd = onEnd
        guard !settings.input.isTicking else { return }
        room = WaitingRoom(settings, on: scheduler, console: console) { [unowned self] runs, loss in
            ledger.lose(runs, loss)
            if loss != .unsent { turnstile.noteDrop(of: runs) }
        }
    }

    /// Whether all that is left is to wait out the pace.
    var isLingering: Bool { lingering != nil }

    var statistics: Statistics {
        Statistics(
            counts: ledger.counts, elapsed: scheduler.now, rate: ledger.rate, bufferPeak: room?.buffer.peak ?? 0,
            waits: ledger.waits, isPaused: turnstile.isPaused, timeFormat: room?.logTimes?.description)
    }

    /// Call it before `start`.
    func takeTurns(from turns: SharedTurns) {
        // A record that may not wait could not use a turn that lies ahead.
        if settings.capacity.records == 0, settings.capacity.overflow != .block { turns.lead = .zero }
        let buffer = room?.buffer
        turnstile.share(
            Turnstile.Sharing(
                turns: turns, hasRecord: { buffer?.isEmpty != true }, setBusy: { [unowned self] in busy.store = $0 }))
    }

    func start(from source: any Publisher, to makeReleaser: (Stage) -> any Releaser) {
        let buffer = room?.buffer
        let stage = Stage(
            scheduler: scheduler, turnstile: turnstile, ledger: ledger,
            setBusy: { [unowned self] in busy.output = $0 },
            finish: { [unowned self] in finish($0) },
            abort: { [unowned self] in abort($0) })
        let releaser = makeReleaser(stage)
        self.releaser = releaser
        let last = buffer ?? source
        tail = last
        guard !turnstile.isCountReached else { return finish(.finished) }
        last.subscribe(SteppingSubscriber(releaser, on: scheduler))
        if let buffer { source.subscribe(buffer) }
    }

    /// Ends early. What is under way is accounted for before what waits, to keep the order of the input.
    func stop(by signal: Signal? = nil, then done: @escaping () -> Void) {
        isStopping = true
        turnstile.stopWaiting()
        lingering?.set(for: nil)
        releaser?.abort(by: signal) { [self] in
            tail?.cancel()
            done()
        }
    }

    /// Ends early because the output has failed.
    func abort(_ error: any Error) {
        guard !isStopping else { return }
        stop { self.end(.failed(error)) }
    }

    /// Takes a command in, or refuses it and changes nothing. It has its effect at the next `reconsider`.
    func steer(_ command: ControlCommand) throws(Failure) {
        switch command {
        case .set where settings.share != nil, .flush where settings.share != nil:
            throw .usage("set and flush do not work under --share, whose pace is not this process's alone")
        case .set(let pace):
            if settings.rules.burst > 1, pace.quota.unit != settings.rules.pace?.quota.unit {
                throw .usage(
                    "set: --burst was given for a pace in \(pace.quota.unit == .bytes ? "records" : "bytes"); keep to that"
                )
            }
            if let keyed = room?.keyed { keyed.change(to: pace) } else { turnstile.change(to: pace) }
            turnstile.noteHindrance()
        case .pause, .resume:
            turnstile.isPaused = command == .pause
        case .step:
            guard turnstile.isPaused else { throw .usage("step works only during a pause; say pause first") }
            turnstile.steps += 1
        case .flush:
            turnstile.flushedPosition = ledger.counts.read
        case .status:
            break
        }
    }

    func reconsider() {
        lingering?.set(for: turnstile.settled)
        turnstile.reconsider()
        room?.buffer.pump()
    }

    private func finish(_ completion: Completion) {
        // A stepper that cancels from inside a delivery has not reached the buffer yet.
        tail?.cancel()
        guard case .finished = completion, settings.lingers, turnstile.settled > scheduler.now else {
            return end(completion)
        }
        lingering = scheduler.makeAlarm(.relaxed) { [unowned self] in end(completion) }
        lingering?.set(for: turnstile.settled)
    }

    private func end(_ completion: Completion) {
        onEnd.take()?(completion)
    }
}
