import Flow
import Platform
import Records

/// Runs the command as real processes.
final class ProcessLauncher: Launcher {
    private let template: CommandTemplate
    private let timeout: Duration?
    private let program: Program
    private let children: Children
    private let loop: EventLoop
    private let output: LineMerger
    /// Only a progress line on the terminal makes the commands' stderr come through here.
    private let errors: LineMerger?
    private let json: JSONFormat?
    private let sharesOutput: Bool
    private let nullInput: Descriptor
    private let onOutputFailure: (OutputFailure) -> Void

    var onIdle: () -> Void = {}

    init(
        _ template: CommandTemplate, settings: Settings, sink: any Sink, on loop: EventLoop, console: Console,
        onOutputFailure: @escaping (OutputFailure) -> Void
    ) throws(Failure) {
        self.template = template
        self.loop = loop
        self.onOutputFailure = onOutputFailure
        timeout = settings.command.timeout
        do {
            program = try Program(name: template.name, environment: Self.environment)
        } catch {
            throw Self.failure(toRun: template.name, error)
        }
        nullInput = try naming("/dev/null") { try Descriptor(path: "/dev/null", .read) }
        children = Children(on: loop)
        let (calendar, style) = (WallClock(for: loop), settings.output)
        let hasStatusLine = settings.reports.showsProgress && Descriptor.standardError.isSmartTerminal
        json = style.isJSON ? JSONFormat(calendar: calendar) : nil
        sharesOutput =
            style.stamp == nil && settings.command.jobs == 1 && !(hasStatusLine && Descriptor.standardOutput.isTerminal)
        let stamps = style.makeStamps(calendar: calendar)
        output = LineMerger(to: sink, stamps: stamps, on: loop, onFailure: onOutputFailure)
        errors =
            hasStatusLine ? LineMerger(to: ReadySink { console.print(Array($0)) }, stamps: nil, on: loop) { _ in } : nil
        output.onIdle = { [unowned self] in onIdle() }
    }

    var isIdle: Bool { output.isIdle }

    /// Some descriptors are kept back for everything else: Dispatch crashes if it finds none for a timer.
    var mostAtOnce: Int {
        let pipes = [!template.hasPlaceholder, !sharesOutput, errors != nil].count { $0 }
        return max((ThisProcess.descriptorLimit - 40) / max(pipes, 1), 1)
    }

    var capacity: Demand {
        guard template.hasPlaceholder else { return .unlimited }
        // Half of the space for the texts, and half for their pointers and terminators.
        let half = (program.argumentSpace - template.fixedSize) / template.placeholderCount / 2
        return Demand(records: max(half / 9, 1), bytes: half)
    }

    func objection(to record: Record) -> String? {
        template.hasPlaceholder ? template.objection(to: record.text, space: program.argumentSpace) : nil
    }

    func launch(with runs: [Run], onEnd: @escaping (Verdict) -> Void) throws -> any Attempt {
        let input = template.hasPlaceholder ? nil : try CommandInput(runs, on: loop)
        let destination: CommandOutput.Destination? = json != nil ? .verdict : sharesOutput ? nil : .lines(output)
        let relays = try [destination, errors.map { .lines($0) }].map { destination in
            try destination.map { try CommandOutput(to: $0, arrival: runs[0].arrival, on: loop) }
        }
        let attempt = ProcessAttempt(name: template.name, input: input, outputs: relays.compactMap { $0 }, on: loop) {
            [unowned self] in
            // Being cut off by the reader's leaving is no failure of the command's.
            if $0.fault != nil, Descriptor.standardOutput.hasLostReader {
                onOutputFailure(OutputFailure(SystemError(EPIPE)))
            }
            onEnd($0)
        }
        do {
            let child = try children.start(
                program, arguments: template.arguments(for: runs), variable: "PACE_SEQ=\(runs[0].position)",
                descriptors: [input?.takeFarEnd() ?? nullInput] + relays.map { $0?.takeFarEnd() },
                inOwnGroup: timeout != nil, observer: attempt.observe)
            attempt.supervise(child, timeout: timeout)
            return attempt
        } catch {
            let isPassing = error.isShortage || [E2BIG, ETXTBSY].contains(error.code)
            if isPassing { throw error } else { throw Self.failure(toRun: template.name, error) }
        }
    }

    func conclude(_ runs: [Run], startedAt: Duration, attempts: Int, verdict: Verdict) {
        guard let json else { return }
        var rest = runs[...]
        // Made one at a time, because each object of a batch repeats the output.
        output.enqueue {
            guard let run = rest.popFirst() else { return nil }
            var lines: [UInt8] = []
            json.forEachObject(of: run, releasedAt: startedAt) { object in
                object.add("status", verdict.status)
                object.add("attempts", attempts)
                object.add("duration", seconds: verdict.duration)
                verdict.output.withUnsafeBytes { object.add("output", text: $0) }
                if verdict.isOutputCut { object.add("output_cut", literal: "true") }
                if let fault = verdict.fault {
                    Array(fault.escaped.utf8).withUnsafeBytes { object.add("error", text: $0) }
                }
                lines += object.line
            }
            return lines
        }
    }

    private static var environment: [String] {
        ShareSettings.scrubbedEnvironment.filter { !$0.hasPrefix("PACE_SEQ=") }
    }

    private static func failure(toRun name: String, _ error: SystemError) -> Failure {
        switch error.code {
        case ENOENT:
            let hint = name.contains(" ") ? "; no shell splits it, so give each argument as a word of its own" : ""
            return Failure("\(name): command not found\(hint)", status: .commandNotFound)
        case ENOEXEC:
            return Failure("\(name): \(error); a script needs a first line like #!/bin/sh", status: .commandNotRunnable)
        default:
            return Failure("\(name): \(error)", status: .commandNotRunnable)
        }
    }
}
