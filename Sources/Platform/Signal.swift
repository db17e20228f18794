package struct Signal: Hashable, Sendable {
    package static let hangUp = Signal(SIGHUP)
    package static let interrupt = Signal(SIGINT)
    package static let terminate = Signal(SIGTERM)
    package static let brokenPipe = Signal(SIGPIPE)
    package static let fileTooLarge = Signal(SIGXFSZ)
    package static let user1 = Signal(SIGUSR1)
    package static let windowChanged = Signal(SIGWINCH)
    package static let stopFromTerminal = Signal(SIGTSTP)
    package static let continued = Signal(SIGCONT)

    /// The signals that the program's parent wanted ignored, as nohup(1) does.
    private static let ignoredAtStart = (1...31).map(Signal.init).filter(\.isIgnored)

    package let number: Int32

    init(_ number: Int32) {
        self.number = number
    }

    package var wasIgnoredAtStart: Bool { Self.ignoredAtStart.contains(self) }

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
        let handler = signal(number, SIG_DFL)
        unblock()
        raise(number)
        signal(number, handler)
    }

    /// Makes the signal write its number to `pipe`, which is about all that a handler may do.
    func forward(to pipe: Descriptor) {
        guard !wasIgnoredAtStart else { return }
        signalPipe = pipe.number
        signal(number) { number in
            let interrupted = errno
            var byte = UInt8(truncatingIfNeeded: number)
            _ = write(signalPipe, &byte, 1)
            errno = interrupted
        }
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
