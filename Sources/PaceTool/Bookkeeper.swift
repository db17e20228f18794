import Commands
import Input
import Messages
import Pacing
import Records
import Reports
import Resuming
import Writing

/// Sees that each record ends up where the options say: in the state, in the file of undelivered records, or back in
/// standard input.
final class Bookkeeper: Bookkeeping {
    let undelivered: UndeliveredFile?
    private let committer: Committer?
    private let done: (any DoneRecords)?
    private let subscriber: SteppingSubscriber
    private let console: any Messenger
    private let source: (any InputSource)?
    private let reorders: Bool
    /// The offset in the feed at which the last record ends that was saved from standard input to the undelivered file.
    private var savedOffset = 0

    init(for pipeline: Pipeline, state: JobState?, undelivered: UndeliveredFile?, source: (any InputSource)?) {
        (committer, done) = (state?.committer, pipeline.feed.done)
        self.undelivered = undelivered
        self.source = source
        subscriber = pipeline.subscriber
        console = pipeline.ledger.console
        reorders = pipeline.plan.reorders
        if let file = undelivered?.file {
            committer?.writer?.companions.append(
                Companion(file.label, isCountedAtOnce: true, files: file.takeFilesToSync))
        }
        if let state, let notice = StoredHoldNotice(state.attach(to: subscriber), in: state.path, console: console) {
            subscriber.waitObservers.append(notice)
        }
        if undelivered == nil { committer?.endInput = { [unowned feed = pipeline.feed] in feed.finish(.failed($0)) } }
        if done != nil || undelivered != nil { subscriber.books = self }
        undelivered?.onChange = { [unowned self] in
            followUndelivered()
            subscriber.step()
        }
    }

    // MARK: During the run

    var isBehind: Bool { undelivered?.isStalled == true }

    func commit() { committer?.commit() }
    func commitBeforeRelease() -> Failure? { committer?.commitBeforeRelease() }

    func enter(_ settlement: Settlement) {
        for parcel in settlement.parcels {
            switch settlement.fate {
            case .released: done?.noteSuccess(of: parcel)
            case .dropped where undelivered == nil: done?.noteDrop(of: parcel)
            case .failed(let failure) where undelivered != nil || done?.comesAgain(parcel) == true:
                let reason = settlement.briefReason ?? failure.message
                for unsaved in done?.noteFailure(of: parcel, because: reason) ?? [parcel] { save(unsaved) }
            case .unsent where committer != nil && done?.comesAgain(parcel) == true: break
            case .dropped, .failed, .unsent: save(parcel)
            }
        }
    }

    private func save(_ parcel: Parcel) {
        guard let undelivered else { return }
        let isFromSeekableInput = source?.standardInput?.holds(parcel) == true
        let willBeHandedBack = isFromSeekableInput && handsBackInput && parcel.offset >= handBackOffset
        guard !willBeHandedBack else { return }
        let hadFailed = undelivered.failure != nil
        undelivered.append(parcel)
        if !hadFailed { followUndelivered() }
        if isFromSeekableInput { savedOffset = max(savedOffset, parcel.offset + parcel.size) }
    }

    /// Settles the records that the undelivered file has saved, and ends the run if that file has failed.
    private func followUndelivered() {
        for parcel in undelivered?.takeSaved() ?? [] { done?.noteSaving(of: parcel) }
        if let failure = undelivered?.failure { subscriber.stop(because: .broken(failure)) }
    }

    // MARK: At the end

    /// The failures to write the undelivered file or the state file.
    var failures: [Failure] { [undelivered?.failure, committer?.failure].compactMap { $0 } }

    /// Where the unsent records are, for a message.
    var whereabouts: String {
        if let committer, committer.failure == nil { return "" }
        guard let undelivered, undelivered.failure == nil else { return "" }
        return
            ", kept in \(undelivered.path)\(committer == nil ? "" : " except for those that the next run can read again")"
    }

    /// Accounts for the input that is left, and reports what could not be kept.
    func close(after ending: Ending) {
        let wasSignalled = ending.signal != nil
        source?.closeEarly(
            EarlyEnd(
                savingTo: undelivered, keepsStandardInput: handsBackInput, wasSignalled: wasSignalled,
                savesEndedPipes: ending.isForLater))
        closeUndelivered(wasSignalled: wasSignalled)
        if handsBackInput { source?.standardInput?.handBack(after: handBackOffset) }
        committer?.close()
        reportFailures(after: ending)
    }

    private func closeUndelivered(wasSignalled: Bool) {
        guard let undelivered else { return }
        _ = undelivered.drain(wasSignalled: wasSignalled)
        for parcel in undelivered.takeSaved() { done?.noteSaving(of: parcel) }
        undelivered.file.checkAtEnd()
    }

    private func reportFailures(after ending: Ending) {
        if let file = undelivered, let failure = file.failure {
            let loss = file.unsaved > 0 ? "; \(file.unsaved.counting("record")) could not be saved" : ""
            console.report(Failure(failure.message + loss))
        }
        committer?.failure.map(console.report)
        if committer?.failure == nil, ending != .finished, let failure = committer?.keepingFailure {
            console.notice(failure.message)
        }
    }

    private var handsBackInput: Bool {
        let status = subscriber.pacer.status
        return (status.turnsLeft == 0 || status.wasStopped) && !reorders && committer == nil
    }

    /// The offset from which standard input is handed back. It lies after the records in the undelivered file, so that
    /// they are not read a second time.
    private var handBackOffset: Int { max(subscriber.pacer.status.takenOffset, savedOffset) }
}

/// The rest of the input has no positions, so nothing is settled when it has been saved.
extension UndeliveredFile: RemainderFile {
    package func appendUnread(_ parcel: Parcel, isContinuation: Bool) {
        append(parcel, isContinuation: isContinuation)
        _ = takeSaved()
    }
}
