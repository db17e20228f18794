extension Descriptor {
    package var isTerminal: Bool { isatty(number) == 1 }

    /// Whether this is a terminal that understands escape sequences.
    package var isSmartTerminal: Bool { isTerminal && ThisProcess.variable("TERM") != "dumb" }

    /// Whether the shell has given this terminal to another job.
    package var isInBackground: Bool {
        let group = tcgetpgrp(number)
        return group != -1 && group != getpgrp()
    }

    package var columns: Int? {
        var size = winsize()
        return ioctl(number, UInt(TIOCGWINSZ), &size) == 0 && size.ws_col > 0 ? Int(size.ws_col) : nil
    }
}
