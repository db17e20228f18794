import Messages
import Platform
import Units

/// The way of one worker to its end: whether pace is ending the worker, why and when, and how the worker has exited.
struct WorkerEnding {
    /// A time at which the worker is ended unless it has exited by itself, and the reason for that.
    typealias Deadline = (time: Time, fault: String)

    private let name: String
    /// It is `nil` before the start, and once nothing of the worker is left.
    private var teardown: Teardown?
    private var deadline: Deadline?
    /// Why pace is ending the worker.
    private var fault: String?
    private var exit: Verdict?
    /// Whether the worker was ended because the run was cut off, or because the worker was never needed.
    private(set) var wasInterrupted = false
    private(set) var isDismissed = false

    init(of name: String) { self.name = name }

    /// Whether the worker has neither exited nor been found at fault.
    var isHealthy: Bool { exit == nil && fault == nil }
    var isProcessAlive: Bool { teardown?.child.hasEnded == false }

    mutating func noteStart(of child: Children.Child) { teardown = Teardown(of: child) }

    mutating func interrupt(by signal: Signal?, at now: Time) {
        wasInterrupted = true
        teardown?.interrupt(by: signal, at: now)
    }

    /// Notes that the worker's input has been closed.
    /// - Parameter grace: The time to exit that a message names.
    mutating func dismiss(until time: Time, grace: Time) {
        isDismissed = true
        deadline = (time, "\(name) had not exited \(grace.spelled) after the end of its input")
    }

    /// Gives a worker that will never answer again a moment to exit by itself.
    mutating func noteDefect(_ defect: String, at now: Time) {
        deadline = deadline ?? (now + Teardown.timeToEnd, "\(name) \(defect)")
    }

    /// Ends the worker if its own deadline or `other` has passed, and otherwise returns the earlier of the two.
    /// - Parameter wasUsed: Whether the worker has ever been sent a request.
    mutating func enforceDeadline(or other: Deadline?, wasUsed: Bool, at now: Time) -> Time? {
        let first = [deadline, other].compactMap { $0 }.min { $0.time < $1.time }
        guard let first, first.time <= now else { return first?.time }
        fault = first.fault
        if isDismissed, !wasUsed { wasInterrupted = true }
        teardown?.terminate(by: now)
        return nil
    }

    /// Returns whether the event is the worker's exit.
    mutating func observe(_ event: Children.Event) -> Bool {
        exit = Verdict(on: event, of: name, fault: fault)
        if exit != nil {
            teardown?.noteEnd()
        } else if let teardown, teardown.child.hasOwnGroup {
            // A worker in pace's own process group stops and continues together with pace, so nothing is wrong there.
            fault = Verdict.fault(ofUsingTerminal: name)
            teardown.kill()
        }
        return exit != nil
    }

    /// A child of the worker must not outlive the run, nor go on with a request that is sent to another worker.
    mutating func endChildren(at now: Time) { teardown?.terminate(by: now) }

    /// Sends the signal that is due, and returns when the next one is.
    mutating func advance(at now: Time) -> Time? { teardown?.advance(at: now) }

    /// Returns the exit once. It must be called only when no further signal is due.
    mutating func takeExit() -> Verdict? { exit != nil && teardown.take() != nil ? exit : nil }
}
