import Flow
import Messages
import Units

/// Tells the user why nothing happens: no worker begins to read, none answers, or one request stays unanswered.
final class SilenceWatch {
    private enum Stage {
        case notStarted
        case awaitingReader
        case awaitingRequest
        case awaitingAnswer
        /// The advice on flushing has been given.
        case advised
        case conversing
        case over
    }

    private static let patience = Time.seconds(10)
    /// A request is overdue when it has taken this many times as long as the slowest answer.
    private static let tolerance = 10

    private let name: String
    private let hasTimeout: Bool
    private let scheduler: any Scheduler
    private let console: any Messenger
    private var stage = Stage.notStarted
    private var slowestAnswer = Time.zero
    private var isAlarmSet = false
    private lazy var alarm: any Alarm = scheduler.makeAlarm(.relaxed, for: self) { $0.speak() }
    /// Finds the request that has been open for longest.
    var oldestRequest: () -> (seq: Int, began: Time)? = { nil }

    init(over name: String, hasTimeout: Bool, on scheduler: any Scheduler, console: any Messenger) {
        self.name = name
        self.hasTimeout = hasTimeout
        self.scheduler = scheduler
        self.console = console
    }

    func noteStart() { move(from: .notStarted, to: .awaitingReader) }
    func noteReader() { move(from: .awaitingReader, to: .awaitingRequest) }
    func stop() { move(from: stage, to: .over) }

    func noteRequest() {
        move(from: .awaitingRequest, to: .awaitingAnswer)
        if stage == .conversing, !isAlarmSet { wake(at: scheduler.now + Self.patience) }
    }

    func noteAnswer(after duration: Time) {
        slowestAnswer = max(slowestAnswer, duration)
        guard stage != .conversing, stage != .over else { return }
        move(from: stage, to: hasTimeout ? .over : .conversing)
        if !hasTimeout { checkOldestRequest() }
    }

    /// A short --timeout would otherwise fail every record before the advice comes.
    func noteTimeout() {
        if stage == .awaitingAnswer { speak() }
    }

    private func move(from earlier: Stage, to later: Stage) {
        guard stage == earlier else { return }
        stage = later
        wake(at: later == .awaitingReader || later == .awaitingAnswer ? scheduler.now + Self.patience : nil)
    }

    private func wake(at time: Time?) {
        isAlarmSet = time != nil
        alarm.set(for: time)
    }

    private func speak() {
        switch stage {
        case .awaitingReader:
            console.notice(
                "\(name) has not begun to read its standard input after \(Self.patience.spelled); "
                    + "no record goes until a worker does")
        case .awaitingAnswer:
            move(from: stage, to: .advised)
            console.notice(
                "\(name) has answered no request so far; a worker must print a line such as {\"seq\":1} for each, "
                    + "and flush it: print(..., flush=True) in Python, --unbuffered for jq")
        case .conversing: checkOldestRequest()
        case .notStarted, .awaitingRequest, .advised, .over: break
        }
    }

    private func checkOldestRequest() {
        guard let (seq, began) = oldestRequest() else { return wake(at: nil) }
        let due = began + max(Self.patience, slowestAnswer * Self.tolerance)
        guard due <= scheduler.now else { return wake(at: min(due, scheduler.now + Self.patience)) }
        stop()
        console.notice(
            "record \(seq) has had no answer from \(name) for \((scheduler.now - began).rough); a worker must answer "
                + "every request, with \"error\" if the work fails; --timeout ends such a wait")
    }
}
