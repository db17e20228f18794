import Platform
import Results
import Units

/// How an attempt ended.
package struct Verdict {
    /// The exit status as a shell would report it, or `nil` if no process ran.
    package var status: Int?
    /// Why the attempt counts as a failure, or `nil` if it does not.
    var fault: String?
    /// A worker's own words for what went wrong.
    var explanation: String?
    /// How long a worker that was throttled has asked pace to wait.
    var retryAfter: Time?
    /// Whether a signal ended the command, or its exit status is a shell's report of such a signal. A signal that pace
    /// sent for a timeout does not count.
    package var wasKilled = false
    var hasTimedOut = false
    /// Whether the worker ended before it had read the request, so that nothing has been attempted.
    var wasUnread = false
    /// The responses that the command wrote to descriptor 3, if it had that descriptor.
    var responses: ResponseLog?
    var duration = Time.zero
    package var output: [UInt8] = []
    /// The unknown members of a worker's answer that has no `output`. One of them may have been meant as the result.
    var namesInPlaceOfOutput: [String] = []
    var isOutputCut = false
    /// All of the output, if it is collected as a result.
    var capture: Capture?

    /// How the attempt ended, in a few words. It is `nil` if no process ran.
    var briefReason: String? {
        guard let status else { return nil }
        guard !hasTimedOut else { return "timed out" }
        let last = responses?.last.status.flatMap { $0 >= 300 ? $0 : nil }
        let answer = last ?? responses?.earlier.keys.filter { $0 >= 400 }.max()
        return (explanation.map { String($0.prefix(100)) } ?? "exit \(status)") + (answer.map { ", HTTP \($0)" } ?? "")
    }
}

extension Verdict {
    /// The verdict on a process that has ended. It is `nil` if the process has only been stopped.
    /// - Parameter fault: A reason for failure that the exit status would not show.
    init?(on event: Children.Event, of name: String, fault: String?) {
        switch event {
        case .exited(let status):
            self.init(
                status: Int(status), fault: fault ?? (status == 0 ? nil : "\(name) exited with \(status)"),
                wasKilled: fault == nil && Signal.endings.contains { 128 + $0.number == status })
        case .killed(let signal):
            self.init(
                status: 128 + Int(signal.number), fault: fault ?? "\(name) was ended by signal \(signal.number)",
                wasKilled: fault == nil)
        case .stoppedForTerminal:
            return nil
        }
    }

    static func fault(ofUsingTerminal name: String) -> String {
        "\(name) tried to use the terminal; to allow that, leave out --timeout and give --grace 0"
    }
}
