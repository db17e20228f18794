import Flow
import Messages
import Pacing
import Platform
import Records
import Resuming
import Writing

/// Sees that no result is lost under --state, and that each goes into the file of --output exactly once.
///
/// Every result is first kept in the spool of the state, and its records are done from then on. A result goes on to the
/// file only when the state on the disk says that it will, and leaves the spool only when the state on the disk says
/// that it has arrived. Results go to the file in rounds, and the file may change only between two rounds.
package final class ResultKeeper {
    let log: ResultLog
    let committer: Committer
    /// The records that earlier runs have left to do. The results that those runs have kept may be waiting for them.
    let stillToDo: PositionSet
    let done: any DoneRecords
    let spoolWriter: ResultWriter
    /// The file of --output, if it is a regular one.
    private var file: AppendedFile?
    /// What the next round is to append.
    private var upcoming: (leadIn: [UInt8], results: [KeptResult]) = ([], [])
    private var isInRound = false
    /// Why the file could not be opened again after it had lost its name.
    private(set) var failure: Failure?
    private let repair: FileRepair

    /// Repairs the file that the last run wrote to.
    /// - Parameters:
    ///   - path: The file of this run's --output.
    ///   - form: The options that give this run's results their form.
    package init(_ state: JobState, path: String?, form: String, on scheduler: any Scheduler, console: any Messenger)
        throws(Failure)
    {
        (log, committer, done, stillToDo) = (state.results, state.committer, state.done, state.earlier.owed)
        if let earlier = log.saved.form, earlier != form, log.saved.keptCount > 0 {
            throw Failure(
                "--state: \(state.path) keeps \(log.saved.keptCount.counting("result")) of a run with \(earlier), "
                    + "and this run has \(form); finish the job with \(earlier)")
        }
        log.note(.form(form))
        let spool = log.spool
        spoolWriter = ResultWriter(toReady: ReadySink(receive: spool.append), on: scheduler) {
            .broken(Failure("--state: a result cannot be kept in \(spool.directory): \($0)"))
        }
        repair = FileRepair(log: log, console: console)
        try repair.repair(before: path)
    }

    /// Makes the state on the disk agree with the files, and returns the results that earlier runs have left waiting.
    func begin(with output: AppendedFile?) -> [KeptResult] {
        if let output, output.isRegular {
            file = output
            if log.saved.file?.name == repair.storedName(of: output.path) { output.claimEarlierBytes() }
            noteFile(output)
            committer.writer?.companions.append(
                Companion(output.label, isCountedAtOnce: false, files: output.takeFilesToSync))
        }
        committer.syncNow()
        guard committer.failure == nil else { return [] }
        let kept = log.saved.kept
        log.spool.adopt(kept)
        return kept
    }

    enum Keeping {
        case kept(KeptResult)
        case empty
        case failed
    }

    func keep(_ text: ResultText, at position: Int, then onEnd: @escaping (Keeping) -> Void) {
        spoolWriter.write(text) { [log] isWritten in
            guard isWritten else {
                log.spool.abandon()
                return onEnd(.failed)
            }
            guard let result = log.spool.finish(position: position + log.positionOffset) else { return onEnd(.empty) }
            log.note(.kept(result))
            onEnd(.kept(result))
        }
    }

    func write(leadIn: [UInt8], with writer: ResultWriter) {
        guard let file else { return writer.write(ResultText([.bytes(leadIn)])) }
        upcoming.leadIn = leadIn
        beginRound(in: file, with: writer)
    }

    func write(_ result: KeptResult, with writer: ResultWriter) {
        guard let file else {
            return writer.write(log.text(of: result)) { [self] in if $0 { noteWritten([result]) } }
        }
        upcoming.results.append(result)
        beginRound(in: file, with: writer)
    }

    // MARK: A round

    private func beginRound(in file: AppendedFile, with writer: ResultWriter) {
        guard !isInRound, failure == nil, !upcoming.leadIn.isEmpty || !upcoming.results.isEmpty else { return }
        isInRound = true
        // Somebody else may have appended to the file since the last round.
        if file.size != log.saved.file?.size { log.note(.size(file.size)) }
        let round = exchange(&upcoming, with: ([], []))
        if !round.leadIn.isEmpty { log.note(.leadIn(round.leadIn)) }
        for result in round.results { log.note(.due(offset: result.place.lowerBound)) }
        committer.whenSynced { [self] in
            guard !followName(of: file, with: writer) else {
                // The new file has been given its own lead-in, and the results have to be announced for that file.
                upcoming.results = round.results + upcoming.results
                return endRound(in: file, with: writer)
            }
            append(round.leadIn, round.results, to: file, with: writer)
        }
    }

    private func append(_ leadIn: [UInt8], _ results: [KeptResult], to file: AppendedFile, with writer: ResultWriter) {
        var written: [KeptResult] = []
        writer.write(ResultText([.bytes(leadIn)]))
        for group in log.spool.neighbours(among: results, upTo: ResultText.pieceSize) {
            let place = group[group.startIndex].place.lowerBound..<group[group.endIndex - 1].place.upperBound
            writer.write(ResultText([.stored(log.spool, place)])) { if $0 { written += group } }
        }
        writer.write(ResultText([])) { [self] isWritten in
            let size = file.size
            // After a failed write the rest stays due, and the next run finds out what has arrived.
            guard isWritten || !written.isEmpty else { return }
            committer.whenSynced { [self] in
                if !followName(of: file, with: writer) { log.note(.size(size)) }
                guard failure == nil else { return }
                noteWritten(written)
                if isWritten { endRound(in: file, with: writer) }
            }
        }
    }

    private func endRound(in file: AppendedFile, with writer: ResultWriter) {
        isInRound = false
        beginRound(in: file, with: writer)
    }

    /// Returns whether the open file has lost its name.
    private func followName(of file: AppendedFile, with writer: ResultWriter) -> Bool {
        do {
            guard try file.follow() else { return false }
            noteFile(file)
        } catch {
            failure = file.failure(error)
            writer.onChange()
        }
        return true
    }

    private func noteFile(_ file: AppendedFile) {
        let node = (try? file.descriptor.status.identity.number) ?? 0
        log.note(.file(SavedResults.File(name: repair.storedName(of: file.path), size: file.size, node: node)))
    }

    private func noteWritten(_ results: [KeptResult]) {
        for result in results { log.note(.written(offset: result.place.lowerBound)) }
        committer.whenSynced { [log] in results.forEach(log.spool.release) }
    }
}
