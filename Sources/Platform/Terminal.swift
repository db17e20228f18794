import Libc

extension Descriptor {
    package static var controllingTerminal: Descriptor? { try? Descriptor(path: "/dev/tty", .readAndWrite) }

    package var isTerminal: Bool { isatty(number) == 1 }

    /// Whether this is the terminal of the user's session, and not another one such as a serial line.
    package var isControllingTerminal: Bool { tcgetsid(number) == getsid(0) }

    /// Whether this is a terminal that understands escape sequences.
    package var isSmartTerminal: Bool { isTerminal && ThisProcess.variable("TERM") != "dumb" }

    /// Whether the shell has given this terminal to another job.
    package var isInBackground: Bool {
        let group = tcgetpgrp(number)
        return group != -1 && group != getpgrp()
    }

    /// Whether a program has turned the terminal's echo off while it reads whole lines, as a password prompt does.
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
}
