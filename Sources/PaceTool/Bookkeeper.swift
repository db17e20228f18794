import CommandLine
import Input
import Messages
import Pacing
import Platform
import Records
import Reports
import Results
import Resuming
import Writing

/// Sees that each record ends up where the options say: in the state, in the file of undelivered records, or back in
/// standard input.
final class Bookkeeper {
    let undelivered: UndeliveredFile?
    private let state: JobState?
    private let pipeline: Pipeline
    private let source: InputSource?
    private let reorders: Bool
    /// The offset in the feed at which the last record ends that was saved from standard input to the undelivered file.
    private var savedOffset = 0

    init(_ settings: StreamSettings, state: JobState?, pipeline: Pipeline, source: InputSource?, on loop: EventLoop)
        throws(Failure)
    {
        self.state = state
        self.pipeline = pipeline
        self.source = source
        reorders = settings.plan.reorders
        undelivered = try settings.reports.undelivered.map { path throws(Failure) in
            let file = try UndeliveredFile(
                path: path, table: settings.input.table, on: loop, console: pipeline.ledger.console)
            try settings.refuseClash(of: "--undelivered", at: path)
            return file
        }
        undelivered?.onSave = { state?.settle($0) }
        undelivered?.onChange = { [unowned self] in
            holdBackInput()
            state?.commit()
            if let failure = undelivered?.failure { pipeline.subscriber.stop(because: .broken(failure)) }
        }
        pipeline.results?.onCrowdingChange = holdBackInput
        if let file = undelivered?.file {
            state?.writer?.companions.append(Companion(file.label, isCountedAtOnce: true, files: file.takeFilesToSync))
        }
        if (try? Descriptor.standardOutput.status.kind) == .regular {
            state?.writer?.companions.append(Companion("standard output", isCountedAtOnce: true) { [.standardOutput] })
        }
        if let state,
            let notice = StoredHoldNotice(
                state.attach(to: pipeline.subscriber), in: state.path, console: pipeline.ledger.console)
        {
            pipeline.subscriber.waitObservers.append(notice)
        }
        if state != nil || undelivered != nil { pipeline.ledger.onSettle = { [unowned self] in take($0) } }
    }

    /// The failures to write the undelivered file or the state file.
    var failures: [Failure] { [undelivered?.failure, state?.failure].compactMap { $0 } }

    /// Where the unsent records are, for a message.
    var whereabouts: String {
        if let state, state.failure == nil { return "" }
        guard let undelivered, undelivered.failure == nil else { return "" }
        return
            ", kept in \(undelivered.path)\(state == nil ? "" : " except for those that the next run can read again")"
    }

    /// Accounts for the input that is left, and reports what could not be kept.
    func close(after ending: Ending) {
        let wasSignalled = ending.signal != nil
        if ending.isDueToServer { source?.takeEndedPipesForFinite() }
        source?.closeEarly(savingTo: undelivered, keepingStandardInput: handsBackInput, wasSignalled: wasSignalled)
        _ = undelivered?.drain(wasSignalled: wasSignalled)
        undelivered?.file.checkAtEnd()
        if handsBackInput { source?.handBackStandardInput(after: handBackOffset) }
        state?.close()
        if let file = undelivered, let failure = file.failure {
            let loss = file.unsaved > 0 ? "; \(file.unsaved.counting("record")) could not be saved" : ""
            pipeline.ledger.console.report(Failure(failure.message + loss))
        }
        state?.failure.map(pipeline.ledger.console.report)
        if state?.failure == nil, ending != .finished, let failure = state?.keepingFailure {
            pipeline.ledger.console.notice(failure.message)
        }
    }

    private func holdBackInput() {
        source?.isHeldBack = undelivered?.isStalled == true || pipeline.results?.isCrowded == true
    }

    private func take(_ settlement: Settlement) {
        for run in settlement.runs {
            switch settlement.fate {
            case .released: state?.settle(run)
            case .dropped where undelivered == nil: state?.settle(run)
            case .failed(let failure) where undelivered == nil:
                state?.noteFailure(of: run, because: settlement.briefReason ?? failure.message)
            case .unsent where state?.canReadAgain(run) == true: break
            case .dropped, .failed, .unsent: save(run)
            }
        }
    }

    private func save(_ run: Run) {
        guard let undelivered else { return }
        let isFromSeekableInput = source?.canHandBack(run) == true
        let willBeHandedBack = isFromSeekableInput && handsBackInput && run.offset >= handBackOffset
        guard !willBeHandedBack else { return }
        undelivered.append(run)
        if isFromSeekableInput { savedOffset = max(savedOffset, run.offset + run.size) }
    }

    private var handsBackInput: Bool {
        let status = pipeline.subscriber.pacer.status
        return (status.turnsLeft == 0 || status.wasStopped) && !reorders && state == nil
    }

    /// The offset from which standard input is handed back. It lies after the records in the undelivered file, so that
    /// they are not read a second time.
    private var handBackOffset: Int { max(pipeline.subscriber.pacer.status.takenOffset, savedOffset) }
}

extension UndeliveredFile: RemainderFile {}
