import Flow
import Platform

/// The program: it reads the command line, and hands over to the mode that it names.
package enum Tool {
    static let version = "1.0.0"

    package static func main() -> Never {
        ThisProcess.reserveStandardDescriptors()
        do throws(Failure) {
            let arguments = try Arguments(parsing: ThisProcess.arguments)
            if let reply = arguments.reply {
                print(reply)
                exit(.success)
            }
            let settings = try arguments.checked()
            let loop = try naming("cannot start") { try EventLoop() }
            loop.run {
                do throws(Failure) {
                    return try start(settings, on: loop)
                } catch {
                    fail(error)
                }
            }
        } catch {
            fail(error)
        }
    }

    /// Writes to standard output, for the modes whose output is a few lines of their own.
    static func print(_ text: String) {
        do {
            try Descriptor.standardOutput.writeAll(Array(text.utf8))
        } catch {
            fail(OutputFailure(error).failure)
        }
    }

    static func fail(_ failure: Failure) -> Never {
        try? Descriptor.standardError.writeAll(Array(failure.message.asMessage.utf8))
        exit(failure.status)
    }

    static func exit(_ status: ExitStatus) -> Never {
        ThisProcess.exit(status.rawValue)
    }

    private static func start(_ settings: Settings, on loop: EventLoop) throws(Failure) -> AnyObject {
        switch settings.mode {
        case .stream:
            return try Job(settings, on: loop)
        case .wait, .try:
            guard let share = settings.share else { preconditionFailure("these modes are checked to have a name") }
            Signal.brokenPipe.ignore()
            let console = Console(isQuiet: settings.isQuiet, sink: DescriptorSink(.standardError, on: loop))
            let turns = SharedTurns(
                share, store: share.makeStore(on: loop), patience: .zero, on: loop, console: console)
            let timeout = settings.mode == .try ? .zero : settings.command.timeout
            return SingleTurn(turns, timeout: timeout, isVerbose: settings.isVerbose, on: loop, console: console) {
                status in
                console.drain(patience: nil)
                exit(status)
            }
        case .ctl:
            print(try settings.control?.send() ?? "")
            exit(.success)
        case .demo:
            let isColoured =
                Descriptor.standardOutput.isSmartTerminal && ThisProcess.variable("NO_COLOR") == nil
            let console = Console(isQuiet: true, sink: DescriptorSink(.standardError, on: loop))
            return Demo(settings, on: loop, console: console, isColoured: isColoured, print: print) { completion in
                if case .failed(let error) = completion { fail(Failure(error)) }
                exit(.success)
            }
        }
    }
}
