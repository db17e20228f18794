import CommandLine
import Control
import Flow
import Input
import Messages
import Pacing
import Platform
import Reports
import Resuming
import Rotation
import Sharing
import Writing

/// The program: it reads the command line, and hands over to the mode that it names.
package enum Tool {
    package static func main() -> Never {
        ThisProcess.reserveStandardDescriptors()
        do {
            try run(Invocation(words: ThisProcess.arguments))
        } catch {
            fail(error)
        }
    }

    /// Writes to standard output, for the modes whose output is a few lines of their own.
    static func print(_ text: String) {
        print(Array(text.utf8))
    }

    static func print(_ bytes: [UInt8]) {
        do {
            try Descriptor.standardOutput.writeAll(bytes)
            try Descriptor.standardOutput.checkClosing()
        } catch {
            fail(Failure(writing: error))
        }
    }

    static func fail(_ failure: Failure) -> Never {
        try? Descriptor.standardError.writeAll(Array(failure.message.asMessage.utf8))
        exit(failure.status)
    }

    static func exit(_ status: ExitStatus) -> Never {
        ThisProcess.exit(status.rawValue)
    }

    private static func run(_ invocation: Invocation) throws(Failure) -> Never {
        switch invocation {
        case .reply(let text):
            print(text)
        case .control(let path, let words):
            print(try ControlClient(path: path, words: words).send())
        case .job(let path, let command, let asJSON):
            try inspectJob(at: path, command, asJSON: asJSON)
        case .stream(let settings):
            try onEventLoop { try StreamRun(settings, on: $0) }
        case .dryRun(let settings):
            try onEventLoop { try DryRun(settings, on: $0) }
        case .turn(let share, let settings):
            try onEventLoop { try TurnRun(share, settings, on: $0) }
        case .survey(let share, let resets, let asJSON):
            try onEventLoop { survey(share, resets: resets, asJSON: asJSON, on: $0) }
        case .demo(let plan):
            try onEventLoop { playDemo(plan, on: $0) }
        }
        exit(.success)
    }

    /// - Parameter begin: Starts the work, and returns the object that carries the work on until it ends the program.
    private static func onEventLoop(_ begin: (EventLoop) throws -> AnyObject) throws(Failure) -> Never {
        let loop = try naming("cannot start") { try EventLoop() }
        loop.run {
            do {
                return try begin(loop)
            } catch {
                fail(Failure(error))
            }
        }
    }

    private static func inspectJob(at path: String, _ command: JobCommand, asJSON: Bool) throws(Failure) {
        guard command != .clearHolds else { return try JobInspection.clearHolds(at: path) }
        let calendar = WallClock(for: VirtualClock(), isVirtual: true)
        let job = try JobInspection(at: path)
        let report = JobReport(
            on: job, at: path, unread: UnreadBytes.count(after: job.progress.bookmarks, on: RealDisk()),
            calendar: calendar)
        if command == .status {
            print(asJSON ? report.statusAsJSON : report.status)
        } else {
            print(asJSON ? report.failuresAsJSON : report.failures)
        }
    }

    private static func survey(_ share: ShareSettings, resets: Bool, asJSON: Bool, on loop: EventLoop) -> EventLoop {
        func finish(with text: Result<String, StoreError>) {
            do { print(try text.get()) } catch { fail(Failure(error.reason)) }
            exit(.success)
        }
        // A store is kept alive by its own open question.
        if resets {
            share.makeStore(on: loop).survey(resets: true) { finish(with: $0.map { _ in "" }) }
        } else {
            NameStatus.read(share, on: loop) { finish(with: $0.map { asJSON ? $0.json : $0.text }) }
        }
        return loop
    }

    private static func playDemo(_ plan: Plan, on loop: EventLoop) -> Demo {
        let isColoured = Descriptor.standardOutput.isSmartTerminal && ThisProcess.variable("NO_COLOR") == nil
        let console = Console(isQuiet: true, on: loop)
        return Demo(plan, on: loop, console: console, isColoured: isColoured, print: print) { ending in
            if let failure = ending.failure { fail(failure) }
            exit(.success)
        }
    }
}
