import Pacing
import Platform
import Records

/// Starts the attempts of a command, and sees to their input and output.
package protocol Launcher: AnyObject {
    var limits: OutputLimits { get }
    /// It is ready when the commands' output has been taken, so that more may be made.
    var condition: OutputCondition { get }
    var onChange: () -> Void { get set }

    /// Throws a `Failure` if the command cannot be run at all. `onEnd` is never called from inside.
    func launch(_ release: Release, onEnd: @escaping (Verdict) -> Void) throws -> any Attempt
    /// There will be no further attempt with these records.
    func conclude(_ runs: [Run], startedAt: Duration, attempts: Int, notes: Notes, verdict: Verdict)
}

package protocol Attempt: AnyObject {
    /// The verdict, once the command has ended. Its output may still be on its way.
    var verdict: Verdict? { get }
    /// Ends the command: by `signal` if there is one, by force after a while, and at once if called again.
    func interrupt(by signal: Signal?)
}

/// How an attempt ended.
package struct Verdict {
    /// As a shell would give it; `nil` if nothing ran.
    package var status: Int?
    /// Why it counts as a failure, if it does.
    var fault: String?
    /// Whether a signal ended it, or the shell that ran it says so, and that signal was not for a timeout.
    package var wasKilled = false
    var hasTimedOut = false
    /// What it wrote to descriptor 3, if it had one.
    var responses: ResponseLog?
    var duration = Duration.zero
    package var output: [UInt8] = []
    var isOutputCut = false
}
