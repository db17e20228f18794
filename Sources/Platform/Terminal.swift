import Libc

extension Descriptor {
    package static var controllingTerminal: Descriptor? { try? Descriptor(path: "/dev/tty", .readAndWrite) }

    package var isTerminal: Bool { isatty(number) == 1 }

    /// Whether this is a terminal that understands escape sequences.
    package var isSmartTerminal: Bool { isTerminal && ThisProcess.variable("TERM") != "dumb" }

    /// Whether the shell has given this terminal to another job.
    package var isInBackground: Bool {
        let group = tcgetpgrp(number)
        return group != -1 && group != getpgrp()
    }

    /// Whether some program has turned the terminal's echo off, as for a password.
    package var isMuted: Bool {
        var modes = termios()
        return tcgetattr(number, &modes) == 0 && modes.c_lflag & tcflag_t(ECHO) == 0
            && modes.c_lflag & tcflag_t(ICANON) != 0
    }

    package var columns: Int? {
        var size = winsize()
        return ioctl(number, UInt(TIOCGWINSZ), &size) == 0 && size.ws_col > 0 ? Int(size.ws_col) : nil
    }

    /// Blocks until all that was written has been sent.
    package func drainTerminal() {
        _ = try? attempt { tcdrain(number) }
    }

    /// Has a terminal hand over each key at once, and not show it. Ctrl-C and Ctrl-Z keep their meanings.
    /// - Returns: What undoes that.
    package func takeKeysSingly() -> (() -> Void)? {
        var modes = termios()
        guard tcgetattr(number, &modes) == 0 else { return nil }
        var former = modes
        modes.c_lflag &= ~tcflag_t(ICANON | ECHO)
        withUnsafeMutableBytes(of: &modes.c_cc) { ($0[Int(VMIN)], $0[Int(VTIME)]) = (1, 0) }
        guard tcsetattr(number, TCSANOW, &modes) == 0 else { return nil }
        return { [self] in tcsetattr(number, TCSANOW, &former) }
    }
}
