import Flow
import Messages
import Platform
import Units

/// One running copy of the command, with the requests that it has not answered yet.
final class Worker {
    enum Event {
        /// The worker has begun to read, or has taken the rest of a long request.
        case becameReady
        case gaveFirstAnswer
        /// The worker has printed text that answers no request.
        case printed([UInt8])
        /// The worker has ended. The requests that it leaves get their verdicts next.
        case ended(Exit)
        case gone
    }

    struct Exit {
        let verdict: Verdict
        let hasReadRequest: Bool
        /// The requests that the worker had read and not answered.
        let casualties: [Int]
        /// Whether the worker ended before it could be of use, and not merely while there was nothing to do.
        let isFalseStart: Bool
        /// Whether the exit is no news, because a request fails for it or because the run has cut the worker off.
        let isAccountedFor: Bool
    }

    /// A worker that answers within this time is waited for without sleeping, because waking up would take as long again.
    private static let promptAnswer = Time.microseconds(100)

    /// The most time to exit that a worker gets if it is still starting when the run ends.
    private static let timeForUnused = Time.seconds(1)

    let slot: Int
    /// The open requests, oldest first.
    private(set) var requests: [Request] = []
    private(set) var lastUse = Time.distantPast
    /// Whether the worker was ended because the run was cut off, or because the worker was never needed.
    private(set) var wasInterrupted = false

    private let name: String
    private let timeout: Time?
    private let input: WorkerInput
    private let output: WorkerOutput
    private let errors: CommandOutput?
    private let loop: EventLoop
    private let onEvent: (Worker, Event) -> Void
    private let began: Time
    private var teardown: Teardown?
    /// Why pace is ending the worker.
    private var fault: String?
    /// When the worker is ended unless it has exited by itself, and the reason for that.
    private var deadline: (time: Time, fault: String)?
    private var exit: Verdict?
    /// How long the latest answer took.
    private var answerTime: Time?
    private var isDismissed = false
    private var isAlarmSet = false
    private lazy var alarm: any Alarm = loop.makeAlarm(.relaxed, for: self) { $0.advance() }

    /// - Parameter errors: Takes the worker's standard error, unless the worker writes there directly.
    init(
        slot: Int, of program: Program, _ command: CommandSettings, longestAnswer: Int, errors: LineMerger?,
        on loop: EventLoop, onEvent: @escaping (Worker, Event) -> Void
    ) throws(SystemError) {
        self.slot = slot
        self.onEvent = onEvent
        name = command.template.name
        timeout = command.timeout
        self.loop = loop
        began = loop.now
        input = try WorkerInput(on: loop)
        output = try WorkerOutput(longestAnswer: longestAnswer, on: loop)
        self.errors = try errors.map { merger throws(SystemError) in
            try CommandOutput(to: .lines(merger), source: (0, .zero), on: loop)
        }
        let child = try loop.children.start(
            program, arguments: command.template.arguments(for: []), variables: ["PACE_SLOT": Array("\(slot)".utf8)],
            descriptors: [input.farEnd, output.takeFarEnd(), self.errors?.takeFarEnd()],
            inOwnGroup: command.hasOwnGroup, observer: observe)
        teardown = Teardown(of: child)
        input.start { [unowned self] in noteChangeOfInput() }
        output.start { [unowned self] in read() }
        if timeout != nil { advanceSoon() }
    }

    /// Whether the worker can be sent a request now.
    var isReady: Bool { input.isReady && !output.isAtEnd && exit == nil && fault == nil && !wasInterrupted }

    // MARK: The conversation

    func send(_ line: [UInt8], seq: Int, onEnd: @escaping (Verdict) -> Void) -> Request {
        lastUse = loop.now
        let request = Request(seq: seq, offset: input.send(line), to: self, at: lastUse, onEnd: onEnd)
        requests.append(request)
        if answerTime ?? .never < Self.promptAnswer { loop.stayAwake(until: lastUse + Self.promptAnswer) }
        // An alarm that is set for an earlier request is left alone, because setting one costs more than a request.
        if input.isBroken || timeout != nil && !isAlarmSet { advanceSoon() }
        return request
    }

    private func noteChangeOfInput() {
        if input.isBroken { advanceSoon() } else { onEvent(self, .becameReady) }
    }

    private func isOpen(_ seq: Int) -> Bool { requests.contains { $0.seq == seq } }

    private func read() {
        take(output.read(isOpen: isOpen))
        if output.isAtEnd || input.isBroken { advanceSoon() }
    }

    private func take(_ harvest: AnswerReader.Harvest) {
        if !harvest.strays.isEmpty { onEvent(self, .printed(harvest.strays)) }
        for (seq, verdict) in harvest.answers {
            guard let index = requests.firstIndex(where: { $0.seq == seq }) else { continue }
            let (request, now) = (requests.remove(at: index), loop.now)
            if exchange(&answerTime, with: now - request.began) == nil { onEvent(self, .gaveFirstAnswer) }
            request.end(with: verdict, at: now)
        }
    }

    // MARK: Ending the worker

    /// The end of a run interrupts every request, but a second signal would kill. So the oldest request speaks for all.
    func interrupt(_ request: Request, by signal: Signal?) {
        if request === requests.first { interrupt(by: signal) }
    }

    func interrupt(by signal: Signal?) {
        wasInterrupted = true
        teardown?.interrupt(by: signal, at: loop.now)
        advanceSoon()
    }

    /// Closes the input of a worker that has no open request, and ends the worker unless it exits in time.
    func dismiss(within time: Time) {
        isDismissed = true
        // A worker that has read only the space would take the space for a last line, and fail to parse that line.
        if lastUse == .distantPast, input.readCount > 0 { interrupt(by: .terminate) }
        // The worker may also take the space in the moment before its input is closed.
        if input.close(), !wasInterrupted { interrupt(by: .terminate) }
        let patience = lastUse == .distantPast ? min(time, Self.timeForUnused) : time
        deadline = (loop.now + patience, "\(name) had not exited \(time.spelled) after the end of its input")
        advanceSoon()
    }

    private func observe(_ event: Children.Event) {
        exit = Verdict(on: event, of: name, fault: fault)
        guard exit != nil else {
            // A worker in pace's own process group stops and continues together with pace, so nothing is wrong.
            guard let teardown, teardown.child.hasOwnGroup else { return }
            fault = Verdict.fault(ofUsingTerminal: name)
            return teardown.kill()
        }
        teardown?.noteEnd()
        take(output.catchUp(isOpen: isOpen))
        // A child of the worker must not go on with a request that is about to be sent to another worker.
        if !requests.isEmpty { teardown?.terminate(by: loop.now) }
        advance()
    }

    private func advanceSoon() {
        isAlarmSet = true
        alarm.set(for: loop.now)
    }

    private func advance() {
        let nextCheck = exit == nil && fault == nil ? checkHealth() : nil
        let nextStep = teardown?.advance(at: loop.now)
        isAlarmSet = nextStep ?? nextCheck != nil
        alarm.set(for: nextStep ?? nextCheck)
        if let exit, nextStep == nil, teardown.take() != nil { conclude(after: exit) }
    }

    /// Ends the worker if it is overdue or can no longer hold a conversation. Otherwise returns when to check again.
    private func checkHealth() -> Time? {
        // If pace itself was stopped for a while, the timer may fire before pace has read an answer that came in time.
        take(output.catchUp(isOpen: isOpen))
        let now = loop.now
        if deadline == nil, let defect { deadline = (now + Teardown.timeToEnd, "\(name) \(defect)") }
        let expiries = [deadline, expiryOfTimeout].compactMap { $0 }
        guard let first = expiries.min(by: { $0.time < $1.time }), teardown?.child.hasEnded == false else { return nil }
        guard first.time <= now else { return first.time }
        if let timeout { for request in requests { request.hasTimedOut = request.began + timeout <= now } }
        fault = first.fault
        if isDismissed, lastUse == .distantPast { wasInterrupted = true }
        teardown?.terminate(by: now)
        return nil
    }

    /// Why the worker will never answer again. A worker that is merely exiting looks the same for a moment.
    private var defect: String? {
        if output.isAtEnd { return "closed its standard output" }
        let isBusy = requests.first.map { $0.offset < input.readCount } ?? false
        return input.isBroken && !isBusy ? "closed its standard input" : nil
    }

    private var expiryOfTimeout: (time: Time, fault: String)? {
        guard let timeout, !isDismissed else { return nil }
        if let oldest = requests.first {
            return (oldest.began + timeout, "\(name) was ended, because record \(oldest.seq) had timed out")
        }
        guard !input.hasBegun, input.readCount == 0 else { return nil }
        return (began + timeout, "\(name) had not begun to read after \(timeout.spelled)")
    }

    private func conclude(after exit: Verdict) {
        take(output.catchUp(isOpen: isOpen))
        take(output.finish(isOpen: isOpen))
        errors?.finishSoon()
        let (left, readCount) = (exchange(&requests, with: []), input.readCount)
        let casualties = left.filter { $0.offset < readCount }.map(\.seq)
        let hasReadRequest = answerTime != nil || !casualties.isEmpty
        let report = Exit(
            verdict: exit, hasReadRequest: hasReadRequest, casualties: casualties,
            isFalseStart: !hasReadRequest && (!input.hasBegun || !left.isEmpty),
            isAccountedFor: !casualties.isEmpty || wasInterrupted)
        input.close()
        onEvent(self, .ended(report))
        for request in left {
            request.end(with: verdict(on: request, after: exit, wasRead: request.offset < readCount), at: loop.now)
        }
        onEvent(self, .gone)
    }

    private func verdict(on request: Request, after exit: Verdict, wasRead: Bool) -> Verdict {
        var verdict = exit
        if exit.status == 0 { verdict.status = 1 }
        verdict.fault = exit.fault ?? "\(name) exited without an answer"
        verdict.wasUnread = !wasRead
        if request.hasTimedOut, let timeout {
            verdict.hasTimedOut = true
            verdict.fault = "\(name) timed out after \(timeout.spelled)"
        }
        return verdict
    }
}
