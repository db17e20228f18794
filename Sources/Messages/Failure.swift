/// The exit statuses. Where several apply, the later case wins.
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

/// Tells the person watching.
package protocol Messenger: AnyObject {
    /// Something worth knowing, which --quiet leaves out.
    func notice(_ message: String)
    /// Data may have been lost. This is shown even under --quiet, and leaves the exit status as it is.
    func warn(_ message: String)
    /// Advice that a correct run can bring, and so only for a person at a terminal. Each topic comes up once.
    /// - Parameter until: A moment of the run that the message ends in, as the time of day.
    func hint(_ message: String, on topic: String, until: Duration?)
    /// An error, which also decides the exit status.
    func report(_ failure: Failure)
}

extension Messenger {
    package func hint(_ message: String, on topic: String) { hint(message, on: topic, until: nil) }
}

/// For work that is only a trial, of which nobody need hear.
package final class SilentMessenger: Messenger {
    package init() {}
    package func notice(_ message: String) {}
    package func warn(_ message: String) {}
    package func hint(_ message: String, on topic: String, until: Duration?) {}
    package func report(_ failure: Failure) {}
}
