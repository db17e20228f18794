import CSystem
import Libc

/// A Unix signal, with the means to change how this process handles it.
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

    /// The signals that ask pace to end. They end a process by default, do not report a fault in the process, and have
    /// no other meaning to pace.
    package static let endings = [SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGUSR2, SIGALRM, SIGXCPU, SIGVTALRM].map {
        Signal($0)
    }

    /// Two masks with one bit for each signal. `known` has the signals whose original handling has been checked.
    /// `ignored` has those that the parent process left ignored, as nohup(1) does. A signal's handling is always
    /// checked before it is changed.
    nonisolated(unsafe) private static var atStart = (known: 0, ignored: 0)

    /// The signals whose action is reset to the default in a child process.
    static var defaultInChildren: sigset_t {
        var set = sigset_t()
        // `sigfillset` would leave out libc's internal signals, and `posix_spawn` would then leave those ignored in the
        // child.
        withUnsafeMutableBytes(of: &set) { _ = $0.initializeMemory(as: UInt8.self, repeating: 0xFF) }
        for number in Int32(1)...31 where number != SIGPIPE && Signal(number).wasIgnoredAtStart {
            sigdelset(&set, number)
        }
        return set
    }

    package let number: Int32
    /// Whether a key at the terminal sent the signal. In that case the whole process group has received it.
    package let isFromTerminal: Bool

    package init(_ number: Int32, isFromTerminal: Bool = false) {
        self.number = number
        self.isFromTerminal = isFromTerminal
    }

    /// Decodes a byte that the handler of `forward(to:)` has written to its pipe.
    init(forwarded byte: UInt8) {
        self.init(Int32(byte & 0x7F), isFromTerminal: byte >= 0x80)
    }

    /// The signal to send to commands when this signal ends pace. SIGINT, SIGHUP and SIGQUIT are passed on. Any other
    /// becomes SIGTERM, because it may mean something else to a command.
    package var forCommands: Signal { [SIGINT, SIGHUP, SIGQUIT].contains(number) ? self : .terminate }

    package var wasIgnoredAtStart: Bool {
        let bit = 1 << Int(number)
        if Self.atStart.known & bit == 0 {
            Self.atStart.known |= bit
            if isIgnored { Self.atStart.ignored |= bit }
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
        // The first process of a container survives a signal that it sends to itself, so it exits with the status that
        // a shell would report.
        ThisProcess.exit(128 + number)
    }

    /// Stops the process as this signal would if it had no handler. Returns when the process is continued.
    package func stopProcess() {
        var handling = sigaction()
        sigaction(number, nil, &handling)
        restore()
        unblock()
        raise(number)
        sigaction(number, &handling, nil)
    }

    /// Installs a handler that writes the signal's number to `pipe`. Little else is safe inside a signal handler.
    func forward(to pipe: Descriptor) {
        // A signal that the parent left ignored stays ignored, except SIGCHLD. While SIGCHLD is ignored, the system
        // discards the exit statuses of children.
        guard !wasIgnoredAtStart || self == .childChanged else { return }
        signalPipe = pipe.number
        let handler: @convention(c) (Int32, UnsafeMutablePointer<siginfo_t>?, UnsafeMutableRawPointer?) -> Void = {
            number, info, _ in
            let savedErrno = errno
            let isFromKey = (number == SIGINT || number == SIGQUIT) && pace_is_from_terminal(info)
            var byte = UInt8(truncatingIfNeeded: isFromKey ? number | 0x80 : number)
            _ = write(signalPipe, &byte, 1)
            errno = savedErrno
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
        // The handler is the first field of `sigaction` on every system, but the field's name differs between systems.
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
