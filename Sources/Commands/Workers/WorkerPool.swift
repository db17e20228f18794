import Messages
import Pacing
import Platform
import Records
import Sharing
import Units

/// Makes each attempt by sending a request to one of the workers, and keeps the workers running.
package final class WorkerPool: Launcher {
    private static let mostSuspects = 10_000

    private let command: CommandSettings
    private var settings: WorkerSettings
    private let program: Program
    private let format: RequestFormat
    private let relay: OutputRelay
    private let loop: EventLoop
    private let console: any Messenger
    private let printStray: ([UInt8]) -> Void
    private let silence: SilenceWatch
    private var workers: [Worker] = []
    private var starts = FalseStarts()
    /// The requests that have failed together with others because their worker ended. Any of them may be the cause, so
    /// each is retried alone.
    private var suspects: Set<Int> = []
    private var hasCutOffWorker = false
    private var onFailure: (Failure) -> Void = { _ in }
    private var dismissal: (ending: Ending, onEnd: () -> Void)?

    package private(set) var hasFurtherVerdicts = false
    package let limits = OutputLimits(slots: .max)
    package var onChange: () -> Void = {} {
        didSet { relay.lines.onChange = onChange }
    }

    /// - Parameter printStray: Writes to standard error what workers print besides their answers.
    package init(
        _ command: CommandSettings, _ settings: WorkerSettings, table: Table?, relay: OutputRelay, job: IdempotencyKeys,
        on loop: EventLoop, console: any Messenger, printStray: @escaping ([UInt8]) -> Void
    ) throws(Failure) {
        self.command = command
        self.settings = settings
        self.relay = relay
        self.loop = loop
        self.console = console
        self.printStray = printStray
        program = try command.search.find()
        format = RequestFormat(job: job, table: table, isBatched: settings.isBatched)
        silence = SilenceWatch(
            over: command.template.name, hasTimeout: command.timeout != nil, on: loop, console: console)
        silence.oldestRequest = { [unowned self] in
            workers.compactMap(\.requests.first).min { $0.began < $1.began }.map { ($0.seq, $0.began) }
        }
        // A worker takes up to four descriptors while it starts, and one for its timer.
        let needed = settings.count * 5 + 40
        guard needed <= DescriptorLimit.inherited else {
            throw Failure(
                "--workers \(settings.count) needs more open files than allowed; run ulimit -n \(needed) first")
        }
    }

    package func whenFailing(_ action: @escaping (Failure) -> Void) { onFailure = action }

    package var condition: OutputCondition { relay.condition }

    package var availability: Availability {
        if workers.contains(where: hasRoom) { return .now }
        // If no further worker can be started, those that are left do the job.
        return workers.count < settings.count && (starts.failure == nil || workers.isEmpty) ? .onRequest : .later
    }

    package func setJobs(_ count: Int) { settings.openRequests = count }

    private func hasRoom(_ worker: Worker) -> Bool {
        worker.requests.count < settings.share && worker.isReady && worker.requests.last?.goesAlone != true
    }

    // MARK: Starting workers

    package func start() {
        silence.noteStart()
        fillSlots()
    }

    package func prepare() -> Failure? {
        fillSlots()
        return workers.isEmpty ? starts.failure : nil
    }

    private func fillSlots() {
        let taken = Set(workers.map(\.slot))
        for slot in 1...settings.count where starts.failure == nil && !taken.contains(slot) {
            do {
                workers.append(
                    try Worker(
                        slot: slot, of: program, command, longestAnswer: settings.longestAnswer, errors: relay.errors,
                        on: loop, onEvent: take))
            } catch  where error.isAboutThisStart {
                starts.noteFalseStart(because: "\(command.template.name) could not be started: \(error)")
            } catch {
                starts.giveUp(because: command.search.failure(toStart: program, because: error))
            }
        }
    }

    // MARK: Requests

    package func launch(_ release: Release, in slot: SharedSlot?, onEnd: @escaping (Verdict) -> Void) throws
        -> any Attempt
    {
        let chosen = workers.lazy.filter(hasRoom).min {
            ($0.requests.count, $0.lastUse) < ($1.requests.count, $1.lastUse)
        }
        guard let chosen else { throw Failure("no worker is ready for a request") }
        silence.noteRequest()
        let source = (position: release.parcels[0].position, arrival: release.parcels[0].arrival)
        let request = chosen.send(format.line(for: release), seq: source.position) { [relay, silence] in
            if $0.hasTimedOut { silence.noteTimeout() }
            onEnd(relay.takeOutput(of: $0, from: source))
        }
        if !suspects.isEmpty { request.goesAlone = suspects.remove(request.seq) != nil }
        if chosen.requests.count > 1, workers.count < settings.count { fillSlots() }
        return request
    }

    package func conclude(_ settlement: Settlement, verdict: Verdict) {
        relay.conclude(settlement, verdict: verdict)
    }

    private func take(from worker: Worker, _ event: Worker.Event) {
        switch event {
        case .becameReady:
            silence.noteReader()
            onChange()
        case .answersBegin:
            hasFurtherVerdicts = true
        case .answersEnd:
            hasFurtherVerdicts = false
            onChange()
        case .answered(let duration):
            silence.noteAnswer(after: duration)
        case .gaveFirstAnswer:
            starts.noteGoodStart()
        case .tookBackSuccess(let seq, let reason):
            onFailure(
                Failure(
                    "record \(seq) has counted as a success, but the worker has now answered that it failed: \(reason); "
                        + "check that record, and have the worker answer once and write its logs to standard error"))
        case .printed(let text):
            printStray(text)
        case .ended(let exit):
            workers.removeAll { $0 === worker }
            hasCutOffWorker = hasCutOffWorker || worker.ending.wasInterrupted
            note(exit, ofSlot: worker.slot)
        case .gone:
            if dismissal == nil { onChange() } else if workers.isEmpty { dismissal?.onEnd() }
        }
    }

    // MARK: Ending workers

    private func note(_ exit: Worker.Exit, ofSlot slot: Int) {
        if exit.hasReadRequest { starts.noteGoodStart() }
        // A request that has no retry left never comes back to be removed.
        if suspects.count > Self.mostSuspects { suspects = [] }
        if exit.casualties.count > 1 { suspects.formUnion(exit.casualties) }
        if exit.isFalseStart {
            starts.noteFalseStart(because: exit.verdict.fault ?? "\(command.template.name) exited with 0")
        }
        guard let fault = exit.verdict.fault, !exit.isAccountedFor else { return }
        // A worker that never started has spoiled nothing, if others have done the work.
        guard let ending = dismissal?.ending, !(exit.isFalseStart && starts.hasHadGoodStart) else {
            return console.notice("worker \(slot): \(fault)")
        }
        // The signal that ends pace may have been sent to the workers too.
        if ending.signal != nil, exit.verdict.wasKilled { return }
        console.report(Failure("worker \(slot): \(fault)", status: .commandFailed))
    }

    package func dismiss(after ending: Ending, onEnd: @escaping () -> Void) {
        silence.stop()
        guard !workers.isEmpty else { return onEnd() }
        dismissal = (ending, onEnd)
        // A user whose signal has not waited for the open requests does not want to wait long for idle workers.
        let isUrgent = ending.signal != nil && hasCutOffWorker
        let time = isUrgent ? min(settings.timeToExit, Teardown.timeToEnd) : settings.timeToExit
        for worker in workers { worker.dismiss(within: time) }
    }

    package func hurry(by signal: Signal) {
        for worker in workers { worker.interrupt(by: signal) }
    }

    package func closeOutput() -> [Int] { relay.lines.close() }
}
