import Flow
import Platform
import Records

/// Starts the attempts of a command, and sees to their input and output.
protocol Launcher: AnyObject {
    /// The most that one attempt can be given.
    var capacity: Demand { get }
    /// The most attempts that can run at once.
    var mostAtOnce: Int { get }
    /// Whether the output has been taken, so that more may be made.
    var isIdle: Bool { get }
    var onIdle: () -> Void { get set }

    /// Why no attempt can be made with this record, if so.
    func objection(to record: Record) -> String?
    /// Throws a `Failure` if the command cannot be run at all. `onEnd` is never called from inside.
    func launch(with runs: [Run], onEnd: @escaping (Verdict) -> Void) throws -> any Attempt
    /// There will be no further attempt with these records.
    func conclude(_ runs: [Run], startedAt: Duration, attempts: Int, verdict: Verdict)
}

protocol Attempt: AnyObject {
    /// The verdict, once the command has ended. Its output may still be on its way.
    var verdict: Verdict? { get }
    /// Ends the command: by `signal` if there is one, by force after a while, and at once if called again.
    func interrupt(by signal: Signal?)
}

/// How an attempt ended.
struct Verdict {
    /// As a shell would give it; `nil` if nothing ran.
    var status: Int?
    /// Why it counts as a failure, if it does.
    var fault: String?
    var duration = Duration.zero
    var output: [UInt8] = []
    var isOutputCut = false
}
