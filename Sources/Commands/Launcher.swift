import Messages
import Pacing
import Platform
import Records
import Sharing
import Units

/// Starts the attempts of a command, and handles their input and output.
package protocol Launcher: AnyObject {
    var limits: OutputLimits { get }
    /// The condition is `ready` when the commands' output so far has been written, so that more commands may start.
    var condition: OutputCondition { get }
    var availability: Availability { get }
    /// As `Output.hasFurtherOutcomes`.
    var hasFurtherVerdicts: Bool { get }
    var onChange: () -> Void { get set }

    /// Names what to call with a failure that belongs to no open attempt, and has to end the run.
    func whenFailing(_ action: @escaping (Failure) -> Void)
    /// Starts whatever has to run before the first attempt.
    func start()
    /// As `Output.prepare`.
    func prepare() -> Failure?
    /// As `Output.setJobs`.
    func setJobs(_ count: Int)
    /// Starts one attempt. `onEnd` is never called before this method has returned.
    /// - Parameter slot: The attempt's slot under --shared-jobs.
    /// - Throws: A `Failure` if the command cannot be run at all.
    func launch(_ release: Release, in slot: SharedSlot?, onEnd: @escaping (Verdict) -> Void) throws -> any Attempt
    /// Reports the final verdict on records that will get no further attempt.
    func conclude(_ settlement: Settlement, verdict: Verdict)

    /// Ends whatever still runs after the last attempt, and then calls `onEnd`.
    func dismiss(after ending: Ending, onEnd: @escaping () -> Void)
    /// Passes on a signal that has come during the dismissal.
    func hurry(by signal: Signal)
    /// Tries to finish a half-written line. Returns the positions of the records whose commands succeeded but whose
    /// output has not all been passed on.
    func closeOutput() -> [Int]
}

/// A launcher that starts a process for each attempt has nothing to start or to end besides.
extension Launcher {
    package var hasFurtherVerdicts: Bool { false }

    package func whenFailing(_ action: @escaping (Failure) -> Void) {}
    package func start() {}
    package func prepare() -> Failure? { nil }
    package func dismiss(after ending: Ending, onEnd: @escaping () -> Void) { onEnd() }
    package func hurry(by signal: Signal) {}
}

package protocol Attempt: AnyObject {
    /// The verdict, once the command has ended. Its output may still be on its way.
    var verdict: Verdict? { get }
    /// Ends the command. It is sent `signal`, or SIGTERM after a moment if `signal` is `nil`, and is killed if it is
    /// still running a while later. A second call with a signal kills the command at once.
    func interrupt(by signal: Signal?)
}
