import Flow
import Messages
import Platform
import Units

/// Keeps the progress line up to date on a terminal, and elsewhere prints one now and then.
package final class ProgressDisplay {
    private let loop: EventLoop
    private let console: Console
    private let line: () -> ProgressLine
    /// A command may prompt for a password, and the line must not paint over that.
    private let runsCommands: Bool
    package let isOnTerminal = Descriptor.standardError.isSmartTerminal
    private var isDrawDue = true
    private var lastWrite = Time.seconds(-1)
    private lazy var alarm: any Alarm = loop.makeAlarm(.relaxed, for: self) { $0.draw() }

    package init(on loop: EventLoop, console: Console, runsCommands: Bool, line: @escaping () -> ProgressLine) {
        self.loop = loop
        self.console = console
        self.line = line
        self.runsCommands = runsCommands
        alarm.set(for: loop.now + (isOnTerminal ? .milliseconds(20) : interval))
        guard isOnTerminal else { return }
        loop.handle(.windowChanged) { [self] _ in draw() }
    }

    private var interval: Time { isOnTerminal ? .milliseconds(200) : .seconds(10) }

    package func noteChange() {
        if !isDrawDue { alarm.set(for: loop.now + interval) }
        isDrawDue = true
    }

    /// Hides the progress line for a moment, in case the reader of a slow stream prints on this terminal.
    package func willWriteToPipe() {
        defer { lastWrite = loop.now }
        guard isOnTerminal, loop.now - lastWrite > .milliseconds(40) else { return }
        console.hideStatus()
        alarm.set(for: loop.now + .milliseconds(20))
        isDrawDue = true
    }

    package func draw() {
        let line = line()
        if isOnTerminal, runsCommands, Descriptor.standardError.isMuted {
            console.surrenderStatus()
        } else if isOnTerminal {
            // The last column stays free: some terminals wrap as soon as it is written.
            let width = (Descriptor.standardError.columns ?? 80) - 1
            console.statusLine = Descriptor.standardError.isInBackground ? nil : line.fitted(to: width)
        } else {
            console.print(line.plain.asMessage)
        }
        // With nothing waiting the line stands still, and needs no wake-ups.
        isDrawDue = !isOnTerminal || line.counts.waiting > 0 || line.next != nil
        alarm.set(for: isDrawDue ? loop.now + interval : nil)
    }
}
