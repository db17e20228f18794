import Messages
import Units

/// Why a run ends.
package enum Ending: Equatable {
    /// The input has ended, and all of it has had its turn.
    case finished
    case countReached
    /// The user told the run to stop.
    case stopped
    /// A command failed under --halt.
    case halted
    /// The next release is too far away to wait for.
    case postponed(until: Time, because: CauseOfWait)
    /// The server has refused one record after another, and gives no sign of ever taking one.
    case refused(reason: String)
    case failed(Failure)
    /// Nothing more can be written.
    case broken(Failure)
    case readerLeft
    case signalled(Int32, isFromTerminal: Bool)

    var isSignal: Bool { if case .signalled = self { true } else { false } }
    var allowsLingering: Bool { !isForLater && failure == nil }

    /// Whether the run gives up by itself, and leaves the rest to a later run.
    package var isForLater: Bool {
        switch self {
        case .postponed, .refused: true
        default: false
        }
    }

    /// Whether the run ends by SIGHUP, SIGINT or SIGTERM. These signals ask for an orderly end, so running commands may
    /// be given time to finish.
    var allowsGrace: Bool {
        if case .signalled(let number, _) = self { [1, 2, 15].contains(number) } else { false }
    }

    package var failure: Failure? {
        switch self {
        case .failed(let failure), .broken(let failure): failure
        case .finished, .countReached, .stopped, .halted, .postponed, .refused, .readerLeft, .signalled: nil
        }
    }
}
