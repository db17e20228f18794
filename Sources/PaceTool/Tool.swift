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
            print(try ControlClient(path: path).send(words))
        case .job(let path, let command):
            print(try carryOut(command, onJobAt: path))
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

    /// Returns what is to be printed.
    private static func carryOut(_ command: JobCommand, onJobAt path: String) throws(Failure) -> [UInt8] {
        let steering = JobSteering(ofState: path)
        switch command {
        case .status(let asJSON):
            let job = try JobInspection(at: path)
            let report = JobReport(
                on: job, at: path, run: job.isRunning ? steering.figures : nil,
                unread: UnreadBytes.count(after: job.progress.bookmarks, on: RealDisk()),
                calendar: WallClock(for: VirtualClock(), isVirtual: true))
            return asJSON ? report.statusAsJSON : report.status
        case .failed(let asJSON):
            let list = FailureList(of: try JobInspection(at: path))
            return asJSON ? list.json : list.text
        case .clearHolds:
            if let answer = try steering.send(["clear-holds"]) { return Array(answer.utf8) }
            try JobInspection.clearHolds(at: path)
            return []
        case .order(let words):
            guard let answer = try steering.send(words) else {
                throw Failure("\(path): the job is not running, and \(words[0]) is a command for a run")
            }
            return Array(answer.utf8)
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
