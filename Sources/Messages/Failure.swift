import Units

/// The exit statuses of pace. When several apply to one run, the case that is declared last wins.
package enum ExitStatus: Int32, CaseIterable, Comparable {
    case success = 0
    case commandFailed = 123
    case tryLater = 75
    case overflow = 3
    case failure = 1
    case commandNotRunnable = 126
    case commandNotFound = 127
    case usage = 2

    package static func < (lesser: ExitStatus, greater: ExitStatus) -> Bool {
        allCases.firstIndex(of: lesser)! < allCases.firstIndex(of: greater)!
    }
}

/// Something that went wrong, in words for the user.
package struct Failure: Error, Equatable {
    package var message: String
    package var status: ExitStatus

    package init(_ message: String, status: ExitStatus = .failure) {
        self.message = message
        self.status = status
    }

    package init(_ error: any Error) {
        self = error as? Failure ?? Failure("\(error)")
    }

    package static func usage(_ message: String) -> Failure {
        Failure(message, status: .usage)
    }
}

/// Shows messages to the user.
package protocol Messenger: AnyObject {
    /// Shows a message that is useful but not essential. --quiet suppresses notices.
    func notice(_ message: String)
    /// Warns that data may have been lost. A warning is shown even under --quiet, and does not change the exit status.
    func warn(_ message: String)
    /// Gives advice. A hint can appear even when nothing is wrong, so hints are shown only at a terminal, and only once
    /// for each topic.
    /// - Parameter until: A moment of the run. If it is given, the message ends with "until" and that moment's time of
    ///   day.
    func hint(_ message: String, on topic: String, until: Time?)
    /// Shows an error, and counts its status toward the exit status of the run.
    func report(_ failure: Failure)
}

extension Messenger {
    package func hint(_ message: String, on topic: String) { hint(message, on: topic, until: nil) }
}

/// Discards every message. It serves work that is only a trial, which the user need not hear about.
package final class SilentMessenger: Messenger {
    package init() {}
    package func notice(_ message: String) {}
    package func warn(_ message: String) {}
    package func hint(_ message: String, on topic: String, until: Time?) {}
    package func report(_ failure: Failure) {}
}
