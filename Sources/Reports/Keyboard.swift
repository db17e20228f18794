import Flow
import Messages
import Pacing
import Platform

/// Reads single keys from the terminal, whenever that is this job's.
package final class Keyboard {
    package static let help = """
        space  pause or resume    .  one record
        + -    faster or slower   =  as it was
        l      drop what waits    q  stop

        """
    /// No signal tells that a job has been brought to the foreground, or that a pager has ended.
    private static let backgroundInterval = Duration.milliseconds(250)
    /// The speed goes from a thousandth to a millionfold.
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

    /// - Parameter readsStandardInput: Whether records come from there.
    package init(
        steering subscriber: SteppingSubscriber, readsStandardInput: Bool, on loop: EventLoop, console: Console,
        onKey: @escaping () -> Void
    ) throws(Failure) {
        guard let terminal = Descriptor.controllingTerminal else {
            throw .usage("--interactive needs a terminal, and there is none; leave it out")
        }
        guard !readsStandardInput || !Descriptor.standardInput.isTerminal else {
            throw .usage(
                "--interactive reads keys from the terminal, so records cannot come from it; name a file, or pipe them in"
            )
        }
        (self.terminal, self.loop, self.subscriber, self.console, self.onKey) = (
            terminal, loop, subscriber, console, onKey
        )
        modes = TerminalModes(of: terminal)
        mayHavePager = [.pipe, .socket].contains(try? Descriptor.standardOutput.status.kind)
        Signal.inputInBackground.ignore()
        Signal.outputInBackground.ignore()
        takeTerminalInTurn()
    }

    /// A pager is given a moment to come first. Otherwise it would save pace's modes, and put them back at its end.
    package func takeTerminalInTurn() {
        if mayHavePager { alarm.set(for: loop.now + Self.backgroundInterval) } else { takeTerminal() }
    }

    package func releaseTerminal() {
        watch.isOn = false
        modes.restore()
    }

    /// A pager that took the terminal after pace did will put pace's modes back. This waits for that, and undoes them.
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
            // The bytes of an arrow or function key are no keys of their own.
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
