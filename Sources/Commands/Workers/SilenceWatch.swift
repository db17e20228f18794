import Flow
import Messages
import Units

/// Tells the user why nothing happens, if no worker begins to read or if none answers.
final class SilenceWatch {
    private enum Stage {
        case notStarted
        case awaitingReader
        case awaitingRequest
        case awaitingAnswer
        case over
    }

    private static let patience = Time.seconds(10)

    private let name: String
    private let scheduler: any Scheduler
    private let console: any Messenger
    private var stage = Stage.notStarted
    private lazy var alarm: any Alarm = scheduler.makeAlarm(.relaxed, for: self) { $0.speak() }

    init(over name: String, on scheduler: any Scheduler, console: any Messenger) {
        self.name = name
        self.scheduler = scheduler
        self.console = console
    }

    func noteStart() { move(from: .notStarted, to: .awaitingReader) }
    func noteReader() { move(from: .awaitingReader, to: .awaitingRequest) }
    func noteRequest() { move(from: .awaitingRequest, to: .awaitingAnswer) }
    func stop() { move(from: stage, to: .over) }

    /// A short --timeout would otherwise fail every record before the advice comes.
    func noteTimeout() {
        if stage == .awaitingAnswer { speak() }
    }

    private func move(from earlier: Stage, to later: Stage) {
        guard stage == earlier else { return }
        stage = later
        alarm.set(for: later == .awaitingReader || later == .awaitingAnswer ? scheduler.now + Self.patience : nil)
    }

    private func speak() {
        let time = Self.patience.spelled
        if stage == .awaitingReader {
            console.notice(
                "\(name) has not begun to read its standard input after \(time); no record goes until a worker does")
        } else {
            stop()
            console.notice(
                "\(name) has answered no request so far; a worker must print a line such as {\"seq\":1} for each, "
                    + "and flush it: print(..., flush=True) in Python, --unbuffered for jq")
        }
    }
}
