import Pacing
import Platform
import Records
import Results
import Units

/// Starts the attempts of a command, and handles their input and output.
package protocol Launcher: AnyObject {
    var limits: OutputLimits { get }
    /// The condition is `ready` when the commands' output so far has been written, so that more commands may start.
    var condition: OutputCondition { get }
    var onChange: () -> Void { get set }

    /// Starts one attempt. `onEnd` is never called before this method has returned.
    /// - Throws: A `Failure` if the command cannot be run at all.
    func launch(_ release: Release, onEnd: @escaping (Verdict) -> Void) throws -> any Attempt
    /// Reports the final verdict on records that will get no further attempt.
    func conclude(_ parcels: [Parcel], startedAt: Time, attempts: Int, notes: Notes, verdict: Verdict)
}

package protocol Attempt: AnyObject {
    /// The verdict, once the command has ended. Its output may still be on its way.
    var verdict: Verdict? { get }
    /// Ends the command. It is sent `signal`, or SIGTERM after a moment if `signal` is `nil`, and is killed if it is
    /// still running a while later. A second call with a signal kills the command at once.
    func interrupt(by signal: Signal?)
}

/// How an attempt ended.
package struct Verdict {
    /// The exit status as a shell would report it, or `nil` if no process ran.
    package var status: Int?
    /// Why the attempt counts as a failure, or `nil` if it does not.
    var fault: String?
    /// Whether a signal ended the command, or its exit status is a shell's report of such a signal. A signal that pace
    /// sent for a timeout does not count.
    package var wasKilled = false
    var hasTimedOut = false
    /// The responses that the command wrote to descriptor 3, if it had that descriptor.
    var responses: ResponseLog?
    var duration = Time.zero
    package var output: [UInt8] = []
    var isOutputCut = false
    /// All of the output, if it is collected as a result.
    var capture: Capture?

    /// How the attempt ended, in a few words. It is `nil` if no process ran.
    var briefReason: String? {
        guard let status else { return nil }
        guard !hasTimedOut else { return "timed out" }
        let last = responses?.last.status.flatMap { $0 >= 300 ? $0 : nil }
        let answer = last ?? responses?.earlier.keys.filter { $0 >= 400 }.max()
        return "exit \(status)" + (answer.map { ", HTTP \($0)" } ?? "")
    }
}
