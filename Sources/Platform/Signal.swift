import CSystem
import Libc

package struct Signal: Equatable, Sendable {
    package static let hangUp = Signal(SIGHUP)
    package static let interrupt = Signal(SIGINT)
    package static let terminate = Signal(SIGTERM)
    package static let brokenPipe = Signal(SIGPIPE)
    package static let fileTooLarge = Signal(SIGXFSZ)
    package static let user1 = Signal(SIGUSR1)
    package static let windowChanged = Signal(SIGWINCH)
    package static let stopFromTerminal = Signal(SIGTSTP)
    package static let inputInBackground = Signal(SIGTTIN)
    package static let outputInBackground = Signal(SIGTTOU)
    package static let continued = Signal(SIGCONT)
    package static let kill = Signal(SIGKILL)
    static let childChanged = Signal(SIGCHLD)

    /// Those that would end the process, and are neither a fault of its own nor have another meaning to it.
    package static let endings = [SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGUSR2, SIGALRM, SIGXCPU, SIGVTALRM].map {
        Signal($0)
    }

    /// A bit for each signal that has been looked at, and for those that the program's parent wanted ignored, as
    /// nohup(1) does. None is changed before it has been looked at.
    nonisolated(unsafe) private static var atStart = (known: 0, ignored: 0)

    /// The signals that a child gets with their default action.
    static var defaultInChildren: sigset_t {
        var set = sigset_t()
        // Not `sigfillset`, which leaves out libc's own signals; `posix_spawn` would then have them ignored.
        withUnsafeMutableBytes(of: &set) { _ = $0.initializeMemory(as: UInt8.self, repeating: 0xFF) }
        for number in Int32(1)...31 where number != SIGPIPE && Signal(number).wasIgnoredAtStart {
            sigdelset(&set, number)
        }
        return set
    }

    package let number: Int32
    /// Whether a key at the terminal sent it, and so sent it to the whole process group.
    package let isFromTerminal: Bool

    package init(_ number: Int32, isFromTerminal: Bool = false) {
        self.number = number
        self.isFromTerminal = isFromTerminal
    }

    /// Reads what `forward(to:)` writes.
    init(forwarded byte: UInt8) {
        self.init(Int32(byte & 0x7F), isFromTerminal: byte >= 0x80)
    }

    /// What asks a command to end for the same reason. The other signals may mean something else to it.
    package var forCommands: Signal { [SIGINT, SIGHUP, SIGQUIT].contains(number) ? self : .terminate }

    package var wasIgnoredAtStart: Bool {
        let bit = 1 << Int(number)
        if Self.atStart.known & bit == 0 {
            Self.atStart = (Self.atStart.known | bit, Self.atStart.ignored | (isIgnored ? bit : 0))
        }
        return Self.atStart.ignored & bit != 0
    }

    package func ignore() {
        if !wasIgnoredAtStart { signal(number, SIG_IGN) }
    }

    /// Gives the signal back the effect that it had when the program started.
    package func restore() {
        if !wasIgnoredAtStart { signal(number, SIG_DFL) }
    }

    /// Ends the process by this signal, so that the parent sees the true cause.
    package func endProcess() -> Never {
        restore()
        unblock()
        raise(number)
        // The first process of a container cannot be ended by a signal of its own.
        ThisProcess.exit(128 + number)
    }

    /// Stops the process as this signal would have without its handler, and returns when it is continued.
    package func stopProcess() {
        var handling = sigaction()
        sigaction(number, nil, &handling)
        restore()
        unblock()
        raise(number)
        sigaction(number, &handling, nil)
    }

    /// Makes the signal write its number to `pipe`, which is about all that a handler may do.
    func forward(to pipe: Descriptor) {
        // With SIGCHLD ignored, children would vanish without their exit status.
        guard !wasIgnoredAtStart || self == .childChanged else { return }
        signalPipe = pipe.number
        let handler: @convention(c) (Int32, UnsafeMutablePointer<siginfo_t>?, UnsafeMutableRawPointer?) -> Void = {
            number, info, _ in
            let (interrupted, isFromKey) = (
                errno, (number == SIGINT || number == SIGQUIT) && pace_is_from_terminal(info)
            )
            var byte = UInt8(truncatingIfNeeded: isFromKey ? number | 0x80 : number)
            _ = write(signalPipe, &byte, 1)
            errno = interrupted
        }
        var action = sigaction()
        action.sa_flags = SA_SIGINFO | SA_RESTART
        withUnsafeMutableBytes(of: &action) { $0.storeBytes(of: unsafeBitCast(handler, to: Int.self), as: Int.self) }
        sigaction(number, &action, nil)
        unblock()
    }

    private var isIgnored: Bool {
        var action = sigaction()
        sigaction(number, nil, &action)
        // The handler is the first field on every system, under different names.
        return withUnsafeBytes(of: action) { $0.load(as: Int.self) } == unsafeBitCast(SIG_IGN as sig_t?, to: Int.self)
    }

    private func unblock() {
        var set = sigset_t()
        sigemptyset(&set)
        sigaddset(&set, number)
        pthread_sigmask(SIG_UNBLOCK, &set, nil)
    }
}

nonisolated(unsafe) private var signalPipe: Int32 = -1
