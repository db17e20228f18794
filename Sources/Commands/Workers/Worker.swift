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
        /// Several answers have been read together, and are passed on between these two events.
        case answersBegin
        case answersEnd
        case answered(after: Time)
        /// The worker reports a failure for a request that has already counted as a success.
        case tookBackSuccess(seq: Int, reason: String)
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
        /// Whether the exit is no news: a request fails for it, the run has cut the worker off, or the answers for which
        /// the worker was ended have come after all.
        let isAccountedFor: Bool
    }

    /// A worker that answers within this time is waited for without sleeping, because waking up would take as long again.
    private static let promptAnswer = Time.microseconds(100)

    /// After this many answers the worker gets new requests, so that it has work while the other answers are dealt with.
    private static let mostAnswersAtOnce = 16

    /// The most time to exit that a worker gets if it is still starting when the run ends.
    private static let timeForUnused = Time.seconds(1)

    /// A worker that has nothing to do, and leaves a request unread for this long, may have closed its input.
    private static let timeToRead = Time.seconds(1)

    let slot: Int
    /// The open requests, oldest first.
    private(set) var requests: [Request] = []
    private(set) var lastUse = Time.distantPast
    private(set) var ending: WorkerEnding

    private let name: String
    private let timeout: Time?
    private let input: WorkerInput
    private let output: WorkerOutput
    private let errors: CommandOutput?
    private let loop: EventLoop
    private let onEvent: (Worker, Event) -> Void
    private let began: Time
    /// When the latest answer came, and how long it took.
    private var latestAnswer: (time: Time, duration: Time)?
    private var successes = LatestSuccesses()
    private var wasEndedForTimeout = false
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
        ending = WorkerEnding(of: name)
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
        ending.noteStart(of: child)
        input.start { [unowned self] in noteChangeOfInput() }
        output.start { [unowned self] in read() }
        if timeout != nil { advanceSoon() }
    }

    /// Whether the worker can be sent a request now.
    var isReady: Bool {
        input.isReady && !output.isAtEnd && ending.isHealthy && !ending.wasInterrupted && !isOverdue
    }

    /// Whether a request has timed out. The worker is ended only when no other request is left that may be answered.
    private var isOverdue: Bool { requests.first?.hasTimedOut == true }

    // MARK: The conversation

    func send(_ line: [UInt8], seq: Int, onEnd: @escaping (Verdict) -> Void) -> Request {
        lastUse = loop.now
        let request = Request(seq: seq, offset: input.send(line), to: self, at: lastUse, onEnd: onEnd)
        requests.append(request)
        if latestAnswer?.duration ?? .never < Self.promptAnswer { loop.stayAwake(until: lastUse + Self.promptAnswer) }
        // An alarm that is set for an earlier request is left alone, because setting one costs more than a request.
        if input.isBroken || !isAlarmSet { advanceSoon() }
        return request
    }

    private func noteChangeOfInput() {
        if input.isBroken { advanceSoon() } else { onEvent(self, .becameReady) }
    }

    private func isOpen(_ seq: Int) -> Bool { requests.contains { $0.seq == seq } }

    private func read() {
        take(output.read(isOpen: isOpen))
        if output.isAtEnd || input.isBroken || isOverdue { advanceSoon() }
    }

    private func take(_ harvest: AnswerReader.Harvest) {
        if !harvest.strays.isEmpty { onEvent(self, .printed(harvest.strays)) }
        for first in stride(from: 0, to: harvest.answers.count, by: Self.mostAnswersAtOnce) {
            let answers = harvest.answers[first...].prefix(Self.mostAnswersAtOnce)
            if answers.count > 1 { onEvent(self, .answersBegin) }
            for (seq, verdict) in answers { endRequest(seq, with: verdict) }
            if answers.count > 1 { onEvent(self, .answersEnd) }
        }
        for (seq, reason) in harvest.lateFailures where successes.contains(seq) {
            onEvent(self, .tookBackSuccess(seq: seq, reason: reason))
        }
    }

    private func endRequest(_ seq: Int, with verdict: Verdict) {
        guard let index = requests.firstIndex(where: { $0.seq == seq }) else { return }
        let (request, now) = (requests.remove(at: index), loop.now)
        if exchange(&latestAnswer, with: (now, now - request.began)) == nil { onEvent(self, .gaveFirstAnswer) }
        if verdict.reportedFailure == nil { successes.add(seq) }
        onEvent(self, .answered(after: now - request.began))
        request.end(with: verdict, at: now)
    }

    // MARK: Ending the worker

    /// The end of a run interrupts every request, but a second signal would kill. So the oldest request speaks for all.
    func interrupt(_ request: Request, by signal: Signal?) {
        if request === requests.first { interrupt(by: signal) }
    }

    func interrupt(by signal: Signal?) {
        ending.interrupt(by: signal, at: loop.now)
        advanceSoon()
    }

    /// Closes the input of a worker that has no open request, and ends the worker unless it exits in time.
    func dismiss(within time: Time) {
        // A worker that has read only the space would take the space for a last line, and fail to parse that line.
        if lastUse == .distantPast, input.readCount > 0 { interrupt(by: .terminate) }
        // The worker may also take the space in the moment before its input is closed.
        if input.close(), !ending.wasInterrupted { interrupt(by: .terminate) }
        let patience = lastUse == .distantPast ? min(time, Self.timeForUnused) : time
        ending.dismiss(until: loop.now + patience, grace: time)
        advanceSoon()
    }

    private func observe(_ event: Children.Event) {
        guard ending.observe(event) else { return }
        take(output.catchUp(isOpen: isOpen))
        ending.endChildren(at: loop.now)
        advance()
    }

    private func advanceSoon() {
        isAlarmSet = true
        alarm.set(for: loop.now)
    }

    private func advance() {
        let nextCheck = ending.isHealthy ? checkHealth() : nil
        let nextStep = ending.advance(at: loop.now)
        isAlarmSet = nextStep ?? nextCheck != nil
        alarm.set(for: nextStep ?? nextCheck)
        if nextStep == nil, let exit = ending.takeExit() { conclude(after: exit) }
    }

    /// Ends the worker if it is overdue or can no longer hold a conversation. Otherwise returns when to check again.
    private func checkHealth() -> Time? {
        // If pace itself was stopped for a while, the timer may fire before pace has read an answer that came in time.
        take(output.catchUp(isOpen: isOpen))
        let now = loop.now
        if let defect { ending.noteDefect(defect, at: now) }
        guard ending.isProcessAlive else { return nil }
        let nextLooks = [markTimeouts(at: now), probeInput(at: now)]
        let deadline = ending.enforceDeadline(or: expiryOfTimeout, wasUsed: lastUse > .distantPast, at: now)
        wasEndedForTimeout = !ending.isHealthy && isOverdue
        return ending.isHealthy ? (nextLooks + [deadline]).compactMap { $0 }.min() : nil
    }

    /// Returns when the next request times out.
    private func markTimeouts(at now: Time) -> Time? {
        guard let timeout else { return nil }
        for request in requests { request.hasTimedOut = request.began + timeout <= now }
        return requests.first { !$0.hasTimedOut }.map { $0.began + timeout }
    }

    /// Checks whether the worker has stopped reading, and returns when to check again.
    private func probeInput(at now: Time) -> Time? {
        guard let oldest = requests.first, input.farEnd != nil else { return nil }
        let due = max(oldest.began, latestAnswer?.time ?? .distantPast) + Self.timeToRead
        guard due <= now else { return due }
        guard oldest.offset >= input.readCount else { return now + Self.timeToRead }
        input.letGoOfFarEnd()
        return nil
    }

    /// Why the worker will never answer again. A worker that is merely exiting looks the same for a moment.
    private var defect: String? {
        if output.isAtEnd { return "closed its standard output" }
        let isBusy = requests.first.map { $0.offset < input.readCount } ?? false
        return input.isBroken && !isBusy ? "closed its standard input" : nil
    }

    private var expiryOfTimeout: WorkerEnding.Deadline? {
        guard let timeout, !ending.isDismissed else { return nil }
        if let oldest = requests.first, let newest = requests.last {
            return (newest.began + timeout, "\(name) was ended, because record \(oldest.seq) had timed out")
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
        let hasReadRequest = latestAnswer != nil || !casualties.isEmpty
        let report = Exit(
            verdict: exit, hasReadRequest: hasReadRequest, casualties: casualties,
            isFalseStart: !hasReadRequest && (!input.hasBegun || !left.isEmpty),
            isAccountedFor: !casualties.isEmpty || ending.wasInterrupted || wasEndedForTimeout && left.isEmpty)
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
