import Flow
import Messages
import Pacing
import Platform
import Units

/// Reads single keys from the terminal while this job is in the foreground and no pager is using the terminal.
package final class Keyboard {
    package static let help = """
        space  pause or resume    .  one record
        + -    faster or slower   =  as it was
        l      drop what waits    q  stop

        """
    /// How often to check whether the terminal is free. No signal reports that a job has been brought to the
    /// foreground, or that a pager has ended.
    private static let backgroundInterval = Time.milliseconds(250)
    /// How often the speed can be halved or doubled: from about a thousandth to about a million times the original.
    private static let doublings = -10...20

    private let terminal: Descriptor
    private let loop: EventLoop
    private let subscriber: SteppingSubscriber
    private let console: Console
    private let onKey: () -> Void
    private var modes: TerminalModes
    /// Whether the output goes to another program, which may be a pager that wants the terminal for itself.
    private let mayHavePager: Bool
    private lazy var watch: Watch = Watch(terminal, for: .readable, on: loop, owner: self) { $0.read() }
    private lazy var alarm: any Alarm = loop.makeAlarm(.relaxed, for: self) { $0.takeTerminal() }

    /// - Parameter readsStandardInput: Whether records are read from standard input.
    package init(
        steering subscriber: SteppingSubscriber, readsStandardInput: Bool, on loop: EventLoop, console: Console,
        onKey: @escaping () -> Void
    ) throws(Failure) {
        guard let terminal = Descriptor.controllingTerminal else {
            throw .usage("--interactive needs a terminal, and there is none; leave it out")
        }
        guard !readsStandardInput || !Descriptor.standardInput.isTerminal else {
            throw .usage(
                """
                --interactive reads key presses from the terminal, so records cannot come from it; \
                name a file, or pipe them in
                """
            )
        }
        self.terminal = terminal
        self.loop = loop
        self.subscriber = subscriber
        self.console = console
        self.onKey = onKey
        modes = TerminalModes(of: terminal)
        mayHavePager = [.pipe, .socket].contains(try? Descriptor.standardOutput.status.kind)
        Signal.inputInBackground.ignore()
        Signal.outputInBackground.ignore()
        takeTerminalInTurn()
    }

    /// Takes the terminal, after giving a possible pager a moment to take it first. A pager that came second would save
    /// pace's terminal modes, and restore them when it exits.
    package func takeTerminalInTurn() {
        if mayHavePager { alarm.set(for: loop.now + Self.backgroundInterval) } else { takeTerminal() }
    }

    package func releaseTerminal() {
        watch.isOn = false
        modes.restore()
    }

    /// Waits for the pager to exit, and then restores the original terminal modes. This is needed because a pager that
    /// took the terminal after pace did puts pace's modes back when it exits.
    package func outlastPager(closingOutput closeOutput: () -> Void) {
        guard modes.areChanged, isPagerActive else { return }
        closeOutput()
        while isPagerActive, !terminal.isInBackground { ThisProcess.sleep(for: .milliseconds(50)) }
        modes.restore()
    }

    private var isPagerActive: Bool { mayHavePager && modes.areTakenByAnother }
    private var isTerminalFree: Bool { !terminal.isInBackground && !isPagerActive }

    private func takeTerminal() {
        watch.isOn = isTerminalFree
        guard watch.isOn else { return alarm.set(for: loop.now + Self.backgroundInterval) }
        modes.takeKeysSingly()
        onKey()
    }

    private func read() {
        guard isTerminalFree else { return takeTerminal() }
        do {
            guard let keys = try terminal.read(upTo: 64) else { return }
            watch.isOn = !keys.isEmpty
            // An arrow or function key sends an escape sequence, whose bytes must not be taken for separate keys.
            for key in keys.prefix(while: { $0 != 0x1B }) { press(Unicode.Scalar(key)) }
        } catch {
            watch.isOn = false
        }
        onKey()
    }

    private func press(_ key: Unicode.Scalar) {
        let speed = { [self] (step: Int) in
            Order.speed(
                doublings: min(
                    max(subscriber.pacer.status.doublings + step, Self.doublings.lowerBound), Self.doublings.upperBound)
            )
        }
        let orders: [Order] =
            switch key {
            case " ": [subscriber.pacer.status.isPaused ? .resume : .pause]
            case ".": [.pause, .step]
            case "+": [speed(1)]
            case "-": [speed(-1)]
            case "=": [.speed(doublings: 0)]
            case "l": [.catchUp]
            case "q": [.stop]
            default: []
            }
        if key == "?" { console.print(Self.help) }
        do {
            for order in orders { try subscriber.steer(order) {} }
        } catch {
            console.print(error.message.asMessage)
        }
    }
}
