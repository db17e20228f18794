import Libc

/// Sets a terminal to deliver each key at once without echoing it, and restores the terminal afterwards. Ctrl-C and
/// Ctrl-Z keep their meanings.
///
/// A shell or a pager may set modes of its own in the meantime. The former modes are therefore restored only if the
/// terminal still has the modes that this type set.
package struct TerminalModes {
    private let terminal: Descriptor
    private var change: (former: termios, own: termios)?

    package init(of terminal: Descriptor) {
        self.terminal = terminal
    }

    /// Whether another program has set the terminal to deliver each key at once.
    package var areTakenByAnother: Bool {
        guard let current else { return false }
        let deliversSingleKeys = current.c_lflag & tcflag_t(ICANON) == 0
        return deliversSingleKeys && !areOwn
    }

    /// Whether this value has changed the terminal's modes and has not yet restored them.
    package var areChanged: Bool { change != nil }

    package mutating func takeKeysSingly() {
        guard !areOwn, var modes = current else { return }
        let former = modes
        modes.c_lflag &= ~tcflag_t(ICANON | ECHO)
        withUnsafeMutableBytes(of: &modes.c_cc) { characters in
            characters[Int(VMIN)] = 1
            characters[Int(VTIME)] = 0
        }
        if tcsetattr(terminal.number, TCSANOW, &modes) == 0 { change = (former, modes) }
    }

    /// Restores the former modes. This works in a background job too, provided that SIGTTOU is ignored.
    package mutating func restore() {
        guard areOwn, var former = change.take()?.former else { return }
        tcsetattr(terminal.number, TCSANOW, &former)
    }

    private var current: termios? {
        var modes = termios()
        return tcgetattr(terminal.number, &modes) == 0 ? modes : nil
    }

    private var areOwn: Bool {
        guard let own = change?.own, let current else { return false }
        return (own.c_iflag, own.c_oflag, own.c_lflag) == (current.c_iflag, current.c_oflag, current.c_lflag)
    }
}
