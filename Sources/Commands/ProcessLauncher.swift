import Messages
import Pacing
import Platform
import Records
import Results
import Timing
import Units
import Writing

/// Runs the command as real processes.
package final class ProcessLauncher: Launcher {
    private let template: CommandTemplate
    private let settings: CommandSettings
    private let program: Program
    private let loop: EventLoop
    private let output: LineMerger
    /// Merges the commands' stderr while a progress line is on the terminal. Otherwise it is `nil`, and the commands
    /// write to stderr directly.
    private let errors: LineMerger?
    private let json: JSONFormat?
    private let table: Table?
    private let sharesOutput: Bool
    /// Where the output of the commands is stored, if it is collected as results.
    private let scratch: Scratch?
    private let job: JobIdentity
    private let nullInput: Descriptor
    private var ending: Ending?
    /// The attempts that have not ended, or were abandoned when the run ended, by the position of their first record.
    private var unfinished: [Int: ProcessAttempt] = [:]

    package var onChange: () -> Void {
        get { output.onChange }
        set { output.onChange = newValue }
    }

    /// - Parameter errorSink: Takes the commands' stderr, if a progress line is on the terminal.
    package init(
        _ settings: CommandSettings, style: OutputSettings, to sink: any Sink, errorSink: (any Sink)?,
        scratch: Scratch?, job: JobIdentity, on loop: EventLoop
    )
        throws(Failure)
    {
        self.loop = loop
        template = settings.template
        self.settings = settings
        self.scratch = scratch
        self.job = job
        table = style.table
        program = try settings.findProgram()
        nullInput = try naming("/dev/null") { try Descriptor(path: "/dev/null", .read) }
        let calendar = WallClock(for: loop)
        json = style.makeJSON(calendar: calendar)
        let sharesTerminalWithProgress = errorSink != nil && Descriptor.standardOutput.isTerminal
        sharesOutput = style.stamp == nil && settings.runsOneAtATime && !sharesTerminalWithProgress && scratch == nil
        output = LineMerger(to: sink, stamps: style.makeStamps(calendar: calendar), on: loop)
        errors = errorSink.map { LineMerger(to: $0, stamps: nil, on: loop) }
    }

    package var condition: OutputCondition {
        (ending ?? output.error.map(Ending.init(writing:))).map(OutputCondition.broken)
            ?? (output.isIdle ? .ready : .stalled)
    }

    package var limits: OutputLimits {
        // Some descriptors are reserved for the rest of pace, because Dispatch crashes if it cannot get one for a
        // timer.
        let pipes = [!template.hasPlaceholder, !sharesOutput, errors != nil, settings.takesResponses].count { $0 }
        let jobs = max((ThisProcess.descriptorLimit - 40) / max(pipes, 1), 1)
        return template.limits(for: program, slots: jobs)
    }

    /// Where a command's standard output goes, or `nil` if the command writes directly to pace's standard output.
    private var outputDestination: CommandOutput.Destination? {
        if let scratch { return .result(Capture(in: scratch)) }
        if json != nil { return .verdict }
        if sharesOutput { return nil }
        return .lines(output)
    }

    package func launch(_ release: Release, onEnd: @escaping (Verdict) -> Void) throws -> any Attempt {
        let parcels = release.parcels
        let header = table?.header.map { [Parcel(copying: $0.bytes, syntax: parcels[0].syntax)] } ?? []
        let input = template.hasPlaceholder ? nil : try CommandInput(header + parcels, on: loop)
        let destination = outputDestination
        let relays = try [destination, errors.map { .lines($0) }, settings.takesResponses ? .response : nil].map {
            destination in
            try destination.map {
                try CommandOutput(to: $0, source: (parcels[0].position, parcels[0].arrival), on: loop)
            }
        }
        let attempt = ProcessAttempt(name: template.name, input: input, outputs: relays.compactMap { $0 }, on: loop) {
            [self] in
            if $0.fault != nil, scratch == nil, Descriptor.standardOutput.hasLostReader { ending = .readerLeft }
            if unfinished[parcels[0].position]?.isAbandoned == false { unfinished[parcels[0].position] = nil }
            onEnd($0)
        }
        do {
            let child = try loop.children.start(
                program, arguments: template.arguments(for: parcels), variables: variables(for: release),
                descriptors: [input?.takeFarEnd() ?? nullInput] + relays.map { $0?.takeFarEnd() },
                inOwnGroup: settings.hasOwnGroup, observer: attempt.observe)
            attempt.supervise(
                child, timeout: settings.timeout.map { Timeout($0, sharesOutput: sharesOutput, at: loop.now) })
            unfinished[parcels[0].position] = attempt
            return attempt
        } catch {
            guard !error.isAboutThisStart else { throw error }
            throw error == .notFound ? missingInterpreter : settings.failureToRun(because: error)
        }
    }

    /// Tries to finish a half-written line. Returns the positions of the records whose commands succeeded but whose
    /// output has not all been passed on.
    package func closeOutput() -> [Int] {
        Set(unfinished.filter(\.value.hasOutputLeft).keys + output.close())
            .filter { unfinished[$0]?.wasCutOff != true }.sorted()
    }

    package func conclude(_ parcels: [Parcel], startedAt: Time, attempts: Int, notes: Notes, verdict: Verdict) {
        guard let json else { return }
        var outcome = verdict.members(attempts: attempts)
        verdict.output.withUnsafeBytes { outcome.add("output", text: $0) }
        if verdict.isOutputCut { outcome.add("output_cut", literal: "true") }
        verdict.addError(to: &outcome)
        var rest = ParcelQueue()
        var notes = notes
        for parcel in parcels { rest.append(parcel) }
        // The JSON objects are made one at a time to save memory, because each object of a batch repeats the output.
        output.enqueue(for: parcels[0].position) {
            guard let record = rest.remove(within: .oneRecord).first else { return nil }
            var line: [UInt8] = []
            json.append(record, releasedAt: startedAt, notes: notes, adding: outcome, to: &line) { _ in }
            notes.dropped = 0
            return line
        }
    }

    private func variables(for release: Release) -> [String: [UInt8]] {
        var variables = [
            "PACE_SEQ": Array("\(release.parcels[0].position)".utf8), "PACE_ATTEMPT": Array("\(release.attempt)".utf8),
        ]
        variables["PACE_DROPPED"] = Array("\(release.notes.dropped)".utf8)
        variables["PACE_ID"] = job.key(for: release.parcels)
        variables["PACE_FILE"] = release.parcels[0].file
        variables["PACE_KEY"] = release.notes.key.map { Array($0.prefix(4096).prefix { $0 != 0 }) }
        return variables
    }

    /// Explains why the system reports "not found" for a program whose file pace did find.
    private var missingInterpreter: Failure {
        let cause =
            switch program.interpreter {
            case let name? where name.utf8.last == .carriageReturn:
                "its first line ends in CRLF, so there is no interpreter \(name.quoted); convert it with dos2unix"
            case let name?: "its interpreter \(name.quoted) is missing; correct the script's #! line"
            case nil: "the file was removed, or its loader is missing because it was built for another system"
            }
        return Failure("\(template.name): \(cause)", status: .commandNotFound)
    }
}
