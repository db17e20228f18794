import Flow
import Messages
import Pacing
import Platform
import Records
import Sharing
import Units

/// The output that starts a command for each release, and reports the outcome of each attempt.
package final class CommandRunner: Output {
    private static let shortageDelay = Time.milliseconds(100)

    private let launcher: any Launcher
    /// Under --shared-jobs, where each attempt gets its slot.
    private let slots: SharedSlots?
    private let judge: Judge
    private let calendar: any TimeOfDay
    private let scheduler: any Scheduler
    private var running: [Int: (attempt: any Attempt, promise: Promise<Outcome>)] = [:]
    /// The last verdict on each release that has not been concluded.
    private var verdicts: [Int: Verdict] = [:]
    /// The verdict on the last attempt that left its records unsent.
    private var lastUnsent: Verdict?
    private var abortReason: Ending?
    private let console: any Messenger
    private var hasToldOfIgnoredReset = false
    private var hasToldOfRedirect = false
    private var hasToldOfIgnoredCost = false
    private var hasToldOfUnknownMembers = false
    private var hasSeenResponse = false

    package init(
        launcher: any Launcher, slots: SharedSlots? = nil, judge: Judge, calendar: any TimeOfDay,
        on scheduler: any Scheduler,
        console: any Messenger
    ) {
        self.console = console
        self.judge = judge
        self.calendar = calendar
        self.launcher = launcher
        self.slots = slots
        self.scheduler = scheduler
    }

    package var limits: OutputLimits { launcher.limits }
    package var condition: OutputCondition { launcher.condition }
    package var hasFurtherOutcomes: Bool { launcher.hasFurtherVerdicts }

    /// A shared slot is asked for last, so that no slot waits for a worker to start.
    package var availability: Availability {
        let ofLauncher = launcher.availability
        return ofLauncher == .now ? slots?.availability ?? .now : ofLauncher
    }

    /// The beginning of what the last refused attempt printed, unless that has been passed on already.
    package var outputOfLastRefusal: [UInt8] {
        let limit = 8 << 10
        guard let capture = lastUnsent?.capture else { return Array(lastUnsent?.output.prefix(limit) ?? []) }
        return (try? capture.read(0..<min(capture.size, limit))) ?? []
    }

    package var onChange: () -> Void {
        get { launcher.onChange }
        set {
            launcher.onChange = newValue
            slots?.onChange = newValue
        }
    }

    package func start() { launcher.start() }

    package func prepare() -> Failure? {
        guard let slots, launcher.availability == .now else { return launcher.prepare() }
        slots.ask()
        return nil
    }

    package func standDown() { slots?.giveBackSpare() }
    package func setJobs(_ count: Int) { launcher.setJobs(count) }

    package func deliver(_ release: Release) -> Receipt {
        scheduler.spin(until: release.start)
        verdicts[release.number] = nil
        let slot = slots?.use()
        defer { if let slot, running[release.number] == nil { slots?.release(slot) } }
        do {
            let attempt = try launcher.launch(release, in: slot) { [self] verdict in
                guard let slot, let slots else { return finish(release, with: verdict) }
                slots.release(slot) { finish(release, with: verdict) }
            }
            let promise = Promise<Outcome>()
            running[release.number] = (attempt, promise)
            return .pending(promise)
        } catch let failure as Failure {
            return .done(.impossible(failure))
        } catch {
            let reason = "it could not be started: \(error)"
            // The running commands will free their processes and descriptors when they end, so a shortage does not
            // count as a failed attempt for this record.
            let isTemporary = (error as? SystemError)?.isShortage == true && !running.isEmpty
            let failure = AttemptResult.failed(reason: reason, mayRetry: true, wasKilled: false)
            return .done(
                isTemporary ? .comeBack(after: Self.shortageDelay, reason: reason) : .attempted(failure, wait: nil))
        }
    }

    package func conclude(_ settlement: Settlement, in ledger: any SettlementLog) {
        let verdict = takeVerdict(on: settlement)
        var settlement = settlement
        if settlement.fate != .released { settlement.briefReason = verdict?.briefReason }
        ledger.enter(settlement)
        if let verdict { launcher.conclude(settlement, verdict: verdict) }
    }

    /// The final verdict on records that have succeeded or failed. Dropped and unsent records have none.
    func takeVerdict(on settlement: Settlement) -> Verdict? {
        guard let number = settlement.release?.number else { return nil }
        var verdict = verdicts.removeValue(forKey: number) ?? Verdict()
        switch settlement.fate {
        case .released: break
        case .failed(let failure): verdict.fault = failure.message
        case .dropped: return nil
        case .unsent:
            lastUnsent = verdict.status == nil ? lastUnsent : verdict
            return nil
        }
        return verdict
    }

    package func abort(for ending: Ending) {
        abortReason = ending
        for (number, (attempt, promise)) in running.sorted(by: { $0.key < $1.key }) {
            if let verdict = attempt.verdict, verdict.capture?.failure == nil,
                ruling(on: verdict).result == .succeeded
            {
                verdicts[number] = verdict
                running[number] = nil
                promise.keep(.delivered)
            }
            attempt.interrupt(by: ending.signal?.forCommands)
        }
    }

    private func finish(_ release: Release, with verdict: Verdict) {
        guard let promise = running.removeValue(forKey: release.number)?.promise else { return }
        verdicts[release.number] = verdict
        // A command that is cut off, by a signal or because the output has broken, does not count as having failed.
        let isCutOff = if case .broken = condition { true } else { abortReason != nil }
        let ruling = ruling(on: verdict)
        if !isCutOff, !verdict.wasUnread { advise(on: ruling, of: verdict) }
        if abortReason?.signal != nil || isCutOff && verdict.fault != nil {
            promise.keep(.cutShort(delivered: 0))
        } else if verdict.wasUnread, let reason = verdict.fault {
            promise.keep(.comeBack(after: .zero, reason: reason))
        } else if ruling.result == .succeeded, let failure = lossOfResult(in: verdict, of: release) {
            promise.keep(.impossible(failure))
        } else {
            promise.keep(.attempted(ruling.result, wait: ruling.wait, units: units(in: verdict, of: release)))
        }
    }

    /// Why the result of a successful attempt cannot be kept, if results are collected.
    private func lossOfResult(in verdict: Verdict, of release: Release) -> Failure? {
        guard !verdict.namesInPlaceOfOutput.isEmpty else { return verdict.capture?.failure }
        let names = verdict.namesInPlaceOfOutput.prefix(10).map { $0.systemBytes.excerpt }.joined(separator: ", ")
        let message =
            "record \(release.parcels[0].position): the worker's answer has \(names) and no \"output\"; "
            + "put a result into \"output\", and write logs to standard error"
        guard !judge.collectsResults else { return Failure(message) }
        if !exchange(&hasToldOfUnknownMembers, with: true) { console.notice(message) }
        return nil
    }

    /// The true cost that a command has reported, if that is a cost.
    private func units(in verdict: Verdict, of release: Release) -> Int? {
        guard let cost = verdict.responses?.cost else { return nil }
        do {
            return try Field.units(writtenAs: cost)
        } catch {
            guard !exchange(&hasToldOfIgnoredCost, with: true) else { return nil }
            console.notice(
                "record \(release.parcels[0].position): \(error.message); such a cost is ignored, and the estimate stands"
            )
            return nil
        }
    }

    /// Tells the user if the responses are missing, or say something that pace does not believe.
    private func advise(on ruling: Judge.Ruling, of verdict: Verdict) {
        if let responses = verdict.responses, responses != ResponseLog() { hasSeenResponse = true }
        if case .failed = ruling.result, !hasSeenResponse, !verdict.hasTimedOut, let hint = judge.hintAtSilentFailure {
            console.hint(hint, on: "backoff")
        }
        if let status = ruling.acceptedRedirect, !exchange(&hasToldOfRedirect, with: true) {
            console.notice(
                "the server answered \(status), which counts as a success although the redirect was not followed; "
                    + "if that is wrong, \(Judge.adviceOnRedirects)")
        }
        if let reset = ruling.ignoredReset, !hasToldOfIgnoredReset {
            hasToldOfIgnoredReset = true
            console.notice(
                "the server says that its quota is reset at \(reset.quoted), which is more than \(NamedWaits.furthestReset.spelled) away; ignoring such resets"
            )
        }
    }

    private func ruling(on verdict: Verdict) -> Judge.Ruling {
        judge.ruling(on: verdict, at: calendar.wallTime(at: scheduler.now))
    }
}

extension Ending {
    package var signal: Signal? {
        if case .signalled(let number, let isFromTerminal) = self {
            Signal(number, isFromTerminal: isFromTerminal)
        } else {
            nil
        }
    }
}
