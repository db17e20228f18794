import Flow
import Platform
import Records

/// Starts a command in each turn, and keeps its promise when there is room for another job.
final class CommandStepper: Releaser {
    private static let longestRetryDelay = Duration.seconds(300)
    private static let shortageDelay = Duration.milliseconds(100)

    /// A record, or a batch, from its first attempt to its last. It holds a job's place all that time.
    private final class Task {
        enum State {
            case running(any Attempt)
            case resting(until: Duration, after: Verdict)
        }

        let runs: [Run]
        let began: Duration
        var attempts = 0
        var state: State?

        init(_ runs: [Run], began: Duration) {
            self.runs = runs
            self.began = began
        }

        var attempt: (any Attempt)? { if case .running(let attempt) = state { attempt } else { nil } }
        var rest: (until: Duration, after: Verdict)? {
            if case .resting(let time, let verdict) = state { (time, verdict) } else { nil }
        }
    }

    private enum Phase {
        /// The promise of the last delivery is held until there is room.
        case full(Promise)
        case asking
        case offered(Offer, Promise)
        /// Nothing new will start; the tasks under way are seen through.
        case closing(Completion)
        case aborting(isBySignal: Bool, done: () -> Void)
        case over
    }

    private let settings: CommandSettings
    private let jobs: Int
    private let launcher: any Launcher
    private let stage: Stage
    private let console: Console
    private var tasks: [Task] = []
    private var phase = Phase.asking
    private var isHalted = false
    private lazy var retryAlarm: any Alarm = stage.scheduler.makeAlarm(.relaxed) { [weak self] in self?.advance() }

    init(_ settings: CommandSettings, launcher: any Launcher, stage: Stage, console: Console) {
        self.settings = settings
        self.launcher = launcher
        self.stage = stage
        self.console = console
        jobs = min(settings.jobs, launcher.mostAtOnce)
        if jobs < settings.jobs {
            console.notice("--jobs: there are open files enough for \(jobs); for more, raise ulimit -n")
        }
        launcher.onIdle = { [weak self] in self?.advance() }
    }

    func step(_ input: Answer, promise: Promise) {
        // The stream is cancelled only when the last command has ended, and may make an offer until then.
        guard case .asking = phase else { return }
        switch input {
        case .offer(let offer):
            phase = .offered(offer, promise)
        case .records(let runs):
            phase = .full(promise)
            begin(runs)
        }
        advance()
    }

    func end(_ completion: Completion) {
        switch phase {
        case .full, .asking, .offered: phase = .closing(completion)
        case .closing, .aborting, .over: break
        }
        advance()
    }

    func close(because failure: Failure) {
        isHalted = true
        if case .closing(.finished) = phase { phase = .closing(.failed(failure)) }
        end(.failed(failure))
    }

    func abort(by signal: Signal?, then done: @escaping () -> Void) {
        phase = .aborting(isBySignal: signal != nil, done: done)
        for task in tasks {
            if let verdict = task.attempt?.verdict, verdict.fault == nil { settle(task, verdict) }
            if let attempt = task.attempt { attempt.interrupt(by: signal) } else { giveUp(task) }
        }
        advance()
    }

    // MARK: Deciding what comes next

    private func advance() {
        if isHalted { for task in tasks { if let rest = task.rest { settle(task, rest.after) } } }
        let isClosed = isHalted || stage.turnstile.isCountReached
        switch phase {
        case .full(let promise) where isClosed, .offered(_, let promise) where isClosed:
            phase = .closing(.finished)
            promise.keep(.cancel)
            advance()
        case .asking where isClosed:
            end(.finished)
        case .full(let promise) where tasks.count < jobs && launcher.isIdle:
            phase = .asking
            awaitTurn()
            promise.keep(.more(.offer))
        case .closing(let completion) where tasks.isEmpty && launcher.isIdle:
            phase = .over
            stage.turnstile.stopWaiting()
            stage.finish(completion)
        case .aborting(_, let done) where tasks.isEmpty:
            phase = .over
            done()
        case .full, .asking, .offered, .closing:
            awaitTurn()
        case .aborting, .over:
            break
        }
    }

    /// Queues at the turnstile for a retry that is due, or else for the record on offer.
    private func awaitTurn() {
        let now = stage.scheduler.now
        let resting = tasks.compactMap { task in
            task.rest.map { (task: task, due: stage.turnstile.readyToRepeat(task.runs, since: $0.until)) }
        }
        retryAlarm.set(for: resting.map(\.due).filter { $0 > now }.min())
        if let (task, due) = resting.first(where: { $0.due <= now }) {
            stage.turnstile.waitToRepeat(task.runs, since: due) { [self] in
                attempt(task)
                // Not a direct call: attempts that fail at once would follow each other down the stack.
                retryAlarm.set(for: stage.scheduler.now)
            }
        } else if case .offered(let offer, let promise) = phase {
            stage.turnstile.wait(for: offer, takingAtMost: stage.turnstile.batch == nil ? .one : launcher.capacity) {
                [self] demand in
                phase = .asking
                promise.keep(.more(demand))
            }
        } else {
            stage.turnstile.stopWaiting()
        }
    }

    // MARK: The life of a task

    private func begin(_ runs: [Run]) {
        var (accepted, refused) = ([Run](), [(Run, String)]())
        for var run in runs {
            while var record = run.removeFirst(.one) {
                record.compact()
                if let reason = record.withFirstRecord(launcher.objection) {
                    refused.append((record, reason))
                } else {
                    accepted.append(record)
                }
            }
        }
        let now = stage.turnstile.start
        if !accepted.isEmpty {
            tasks.append(Task(accepted, began: now))
            attempt(tasks[tasks.count - 1])
        }
        for (record, reason) in refused {
            tasks.append(Task([record], began: now))
            settle(tasks[tasks.count - 1], Verdict(fault: reason))
        }
    }

    private func attempt(_ task: Task) {
        stage.scheduler.spin(until: stage.turnstile.start)
        let launched = Result { try launcher.launch(with: task.runs) { [self] in ended(task, $0) } }
        stage.turnstile.spend(task.runs, isRepeat: task.state != nil)
        switch launched {
        case .success(let attempt):
            task.attempts += 1
            task.state = .running(attempt)
        case .failure(let failure as Failure):
            console.report(failure)
            isHalted = true
            giveUp(task)
        case .failure(let error):
            let verdict = Verdict(fault: "it could not be started: \(error)")
            // What the running commands have used up will be free again, so that is not held against this record.
            if (error as? SystemError)?.isShortage == true, tasks.contains(where: { $0.attempt != nil }) {
                task.state = .resting(until: stage.scheduler.now + Self.shortageDelay, after: verdict)
            } else {
                task.attempts += 1
                judge(task, verdict)
            }
        }
    }

    private func ended(_ task: Task, _ verdict: Verdict) {
        if case .aborting(let isBySignal, _) = phase, isBySignal || verdict.fault != nil {
            giveUp(task)
        } else {
            judge(task, verdict)
        }
        if case .full = phase { stage.turnstile.noteHindrance() }
        advance()
    }

    private func judge(_ task: Task, _ verdict: Verdict) {
        guard verdict.fault != nil, task.attempts <= settings.retries else { return settle(task, verdict) }
        let doubled = settings.retryDelay * (1 << min(task.attempts - 1, 40))
        let delay = min(doubled, max(Self.longestRetryDelay, settings.retryDelay))
        task.state = .resting(until: stage.scheduler.now + delay, after: verdict)
    }

    private func settle(_ task: Task, _ verdict: Verdict) {
        guard remove(task) else { return }
        if let fault = verdict.fault {
            let (first, count) = (task.runs[0].position, task.runs.count)
            let records = count == 1 ? "record \(first)" : "the batch of \(count) from record \(first)"
            let tries = task.attempts > 1 ? " after \(task.attempts) attempts" : ""
            console.report(Failure("\(records) failed\(tries): \(fault)", status: .commandFailed))
            stage.ledger.lose(task.runs, .failed)
            isHalted = isHalted || settings.halts
        } else {
            stage.ledger.release(task.runs, at: task.began)
        }
        launcher.conclude(task.runs, startedAt: task.began, attempts: task.attempts, verdict: verdict)
    }

    private func giveUp(_ task: Task) {
        if remove(task) { stage.ledger.lose(task.runs, .unsent) }
    }

    private func remove(_ task: Task) -> Bool {
        guard let index = tasks.firstIndex(where: { $0 === task }) else { return false }
        tasks.remove(at: index).state = nil
        return true
    }
}
