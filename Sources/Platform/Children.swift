import Libc

/// Starts processes, and tells what becomes of them.
package final class Children {
    package enum Event: Equatable {
        case exited(Int32)
        case killed(Signal)
        /// The child has been stopped for using the terminal, which belongs to another process group.
        case stoppedForTerminal
    }

    package struct Child {
        fileprivate let id: pid_t
        package let hasOwnGroup: Bool

        /// Signals the child's group if it has its own, and otherwise the child, which must not have ended.
        package func send(_ signal: Signal) {
            kill(hasOwnGroup ? -id : id, signal.number)
        }

        /// Whether the child has ended, even if its observer has not been told yet.
        package var hasEnded: Bool {
            var info = siginfo_t()
            return waitid(P_PID, id_t(id), &info, WEXITED | WNOHANG | WNOWAIT) != 0 || info.si_signo != 0
        }

        /// Whether processes are left in the child's own group.
        package var hasSurvivors: Bool { hasOwnGroup && kill(-id, 0) == 0 }
    }

    private var observers: [pid_t: (Event) -> Void] = [:]

    init(on loop: EventLoop) {
        loop.handle(.childChanged) { [self] _ in collect() }
    }

    /// - Parameters:
    ///   - variables: The environment variables that are set for this child only.
    ///   - lock: A locked file that the child inherits, so that the lock lasts if this process is killed.
    package func start(
        _ program: Program, arguments: [[UInt8]], variables: [String: [UInt8]], descriptors: [Descriptor?],
        lock: Descriptor? = nil, inOwnGroup: Bool,
        observer: @escaping (Event) -> Void
    ) throws(SystemError) -> Child {
        let id = try program.spawn(
            arguments: arguments, variables: variables, descriptors: descriptors, lock: lock, inOwnGroup: inOwnGroup)
        observers[id] = observer
        return Child(id: id, hasOwnGroup: inOwnGroup)
    }

    private func collect() {
        // All changes are collected before any observer is called. An observer may start further children, which could
        // otherwise keep the `waitpid` loop going for ever.
        var changes: [(id: pid_t, status: Int32)] = []
        var status: Int32 = 0
        while case let id = waitpid(-1, &status, WNOHANG | WUNTRACED), id > 0 { changes.append((id, status)) }
        for (id, status) in changes {
            // This decodes the status as the macros of wait(2) do, because Swift cannot import those macros.
            let cause = status & 0x7F
            let detail = status >> 8 & 0xFF
            if cause != 0x7F {
                observers.removeValue(forKey: id)?(cause == 0 ? .exited(detail) : .killed(Signal(cause)))
            } else if detail == SIGTTIN || detail == SIGTTOU {
                observers[id]?(.stoppedForTerminal)
            }
        }
    }
}
