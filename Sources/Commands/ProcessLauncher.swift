import Messages
import Pacing
import Platform
import Records
import Sharing
import Timing
import Units

/// Runs the command as real processes.
package final class ProcessLauncher: Launcher {
    private let template: CommandTemplate
    private let settings: CommandSettings
    private let program: Program
    private let loop: EventLoop
    private let relay: OutputRelay
    private let table: Table?
    /// Whether a command writes directly to pace's standard output.
    private var sharesOutput: Bool
    /// Whether such a command is running.
    private var isOutputLent = false
    private let job: IdempotencyKeys
    private let nullInput: Descriptor
    private var ending: Ending?
    /// The attempts that have not ended, or were abandoned when the run ended, by the position of their first record.
    private var unfinished: [Int: ProcessAttempt] = [:]
    private var busySlots: Set<Int> = []

    package var onChange: () -> Void {
        get { relay.lines.onChange }
        set { relay.lines.onChange = newValue }
    }

    package init(
        _ settings: CommandSettings, table: Table?, relay: OutputRelay, job: IdempotencyKeys, on loop: EventLoop
    )
        throws(Failure)
    {
        self.loop = loop
        template = settings.template
        self.settings = settings
        self.relay = relay
        self.job = job
        self.table = table
        program = try settings.search.find()
        nullInput = try naming("/dev/null") { try Descriptor(path: "/dev/null", .read) }
        sharesOutput = relay.isTransparent && settings.runsOneAtATime
    }

    package var condition: OutputCondition { ending.map(OutputCondition.broken) ?? relay.condition }

    /// The lines of other commands must not mix with what a command writes directly.
    package var availability: Availability { isOutputLent && !sharesOutput ? .later : .now }

    package func setJobs(_ count: Int) { sharesOutput = sharesOutput && count == 1 }

    package var limits: OutputLimits {
        // Some descriptors are reserved for the rest of pace, because Dispatch crashes if it cannot get one for a
        // timer.
        let uses = [!template.hasPlaceholder, relay.errors != nil, settings.takesResponses, settings.takesSharedSlots]
        let jobs = max((DescriptorLimit.inherited - 40) / (1 + uses.count { $0 }), 1)
        return template.limits(for: program, slots: jobs)
    }

    package func launch(_ release: Release, in sharedSlot: SharedSlot?, onEnd: @escaping (Verdict) -> Void) throws
        -> any Attempt
    {
        let parcels = release.parcels
        let header = table?.header.map { [Parcel(copying: $0.bytes, syntax: parcels[0].syntax)] } ?? []
        let input = template.hasPlaceholder ? nil : try CommandInput(header + parcels, on: loop)
        let destination = sharesOutput ? nil : relay.makeDestination()
        let pipes = try [destination, relay.errors.map { .lines($0) }, settings.takesResponses ? .response : nil].map {
            destination in
            try destination.map {
                try CommandOutput(to: $0, source: (parcels[0].position, parcels[0].arrival), on: loop)
            }
        }
        var slot = sharedSlot?.number ?? 1
        while busySlots.contains(slot), sharedSlot == nil { slot += 1 }
        let attempt = ProcessAttempt(name: template.name, input: input, outputs: pipes.compactMap { $0 }, on: loop) {
            [self, slot] in
            busySlots.remove(slot)
            isOutputLent = false
            if $0.fault != nil, !relay.collectsResults, Descriptor.standardOutput.hasLostReader { ending = .readerLeft }
            if unfinished[parcels[0].position]?.isAbandoned == false { unfinished[parcels[0].position] = nil }
            onEnd($0)
        }
        do {
            let child = try loop.children.start(
                program, arguments: template.arguments(for: parcels), variables: variables(for: release, in: slot),
                descriptors: [input?.takeFarEnd() ?? nullInput] + pipes.map { $0?.takeFarEnd() },
                lock: sharedSlot?.lock, inOwnGroup: settings.hasOwnGroup, observer: attempt.observe)
            attempt.supervise(
                child, timeout: settings.timeout.map { Timeout($0, sharesOutput: sharesOutput, at: loop.now) })
            unfinished[parcels[0].position] = attempt
            busySlots.insert(slot)
            isOutputLent = sharesOutput
            return attempt
        } catch {
            guard !error.isAboutThisStart else { throw error }
            throw settings.search.failure(toStart: program, because: error)
        }
    }

    package func closeOutput() -> [Int] {
        Set(unfinished.filter(\.value.hasOutputLeft).keys + relay.lines.close())
            .filter { unfinished[$0]?.wasCutOff != true }.sorted()
    }

    package func conclude(_ settlement: Settlement, verdict: Verdict) {
        relay.conclude(settlement, verdict: verdict)
    }

    private func variables(for release: Release, in slot: Int) -> [String: [UInt8]] {
        var variables = [
            "PACE_SEQ": Array("\(release.parcels[0].position)".utf8), "PACE_ATTEMPT": Array("\(release.attempt)".utf8),
        ]
        variables["PACE_DROPPED"] = Array("\(release.notes.dropped)".utf8)
        variables["PACE_SLOT"] = Array("\(slot)".utf8)
        variables["PACE_ID"] = job.key(for: release.parcels)
        variables["PACE_FILE"] = release.parcels.commonFile
        variables["PACE_KEY"] = release.notes.key.map { Array($0.prefix(4096).prefix { $0 != 0 }) }
        return variables
    }
}
