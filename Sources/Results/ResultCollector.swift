import Flow
import Messages
import Pacing
import Platform
import Records
import Resuming
import Writing

/// The stage after an output that has results. It puts the results in order, has them written, and enters their records
/// in the ledger once they are safe: written out or, under --state, kept on the disk.
package final class ResultCollector: Output {
    private enum Result {
        /// A result that is only in this process. Its records, if it has any, wait to be entered in the ledger.
        case loose(ResultText, size: Int, onEnd: (_ isWritten: Bool) -> Void)
        case kept(KeptResult)

        /// About how much memory the result takes while it waits, apart from the output of its command.
        var size: Int { if case .loose(_, let size, _) = self { size + 1024 } else { 512 } }
    }

    private let source: any ResultSource
    private let settings: ResultSettings
    private let file: AppendedFile?
    private let keeper: ResultKeeper?
    private let console: any Messenger
    /// Without --output, `destination` is `standardOutput`.
    private let destination: ResultWriter
    private let standardOutput: ResultWriter
    private let standardError: ResultWriter
    /// It is `nil` without -k.
    private var order: InputOrder<Result>?
    /// The results that may go, but have to wait until the header is known.
    private var ready: [Result] = []
    private var sizeOfWaiting = 0
    private var isOpened = false
    private var isHeaderChecked = false
    private var headerFailure: Failure?

    /// Whether so many results wait that no more input should be read, and no later command should start.
    private var isCrowded = false
    package var onChange: () -> Void = {} {
        didSet {
            source.output.onChange = onChange
            for writer in writers { writer.onChange = onChange }
        }
    }

    package init(
        _ source: any ResultSource, settings: ResultSettings, file: AppendedFile?,
        standardOutput: any Sink, standardError: any Sink, keeper: ResultKeeper?, on scheduler: any Scheduler,
        console: any Messenger
    ) {
        self.source = source
        self.settings = settings
        self.file = file
        self.keeper = keeper
        self.console = console
        let outputWriter = ResultWriter(to: standardOutput, on: scheduler, explain: Ending.init(writing:))
        self.standardOutput = outputWriter
        self.standardError = ResultWriter(to: standardError, on: scheduler, explain: Ending.init(writing:))
        destination =
            file.map { file in
                // The keeper has to know of a new file before anything is written there, so it checks the name itself.
                ResultWriter(to: file, file: file, followsName: keeper == nil, on: scheduler) {
                    .broken(file.failure("\($0)"))
                }
            } ?? outputWriter
        if settings.table != nil { source.lineEndOfFile = file?.peek(0..<TextBeginning.size)?.firstLineEnd }
        if settings.keepsOrder { order = InputOrder(stillToDo: keeper?.stillToDo ?? PositionSet()) }
    }

    private var writers: [ResultWriter] {
        [keeper?.spoolWriter, destination, standardOutput, standardError].compactMap { $0 }
    }

    /// Takes over the results that earlier runs have left waiting.
    package func start() {
        source.output.start()
        for result in keeper?.begin(with: file) ?? [] { add(.kept(result), at: result.position) }
        writeWhatIsReady()
    }

    package func noteRead(_ parcel: Parcel) {
        // The header of the input is known by now, and no record has been sent yet.
        checkHeader()
        order?.noteRead(parcel.positions)
        writeWhatIsReady()
    }

    // MARK: As an output

    package var limits: OutputLimits {
        var limits = source.output.limits
        // The result of a batch that reached across a result of an earlier run could go neither before it nor after it.
        if order != nil { limits.batchBoundaries = keeper?.log.saved.kept.map(\.position).sorted() ?? [] }
        return limits
    }

    package var availability: Availability { source.output.availability }
    package var hasFurtherOutcomes: Bool { source.output.hasFurtherOutcomes }
    package var awaitedPosition: Int? { isCrowded ? order?.awaitedPosition : nil }

    package var condition: OutputCondition {
        if let ending = breakdown { return .broken(ending) }
        let (ofSource, ofErrors) = (source.output.condition, standardError.condition)
        let ofWriters = destination.condition.isReady ? standardOutput.condition : destination.condition
        let ofSpool = keeper?.spoolWriter.condition ?? .ready
        if ofSource.isReady, ofWriters.isReady, ofErrors.isReady, ofSpool.isReady { return .ready }
        let conditions = [ofSource, destination.condition, standardOutput.condition]
        if conditions.contains(.stalled) || ofErrors == .stalled { return .stalled }
        if ofSpool == .slow || ofErrors == .slow { return .slow }
        return conditions.first { !$0.isReady } ?? .ready
    }

    private var breakdown: Ending? {
        if let failure = headerFailure ?? keeper?.failure { return .broken(failure) }
        return keeper?.spoolWriter.breakdown ?? destination.breakdown ?? standardOutput.breakdown
    }

    package func deliver(_ release: Release) -> Receipt {
        let receipt = source.output.deliver(release)
        if release.isMark, let text = source.takeMark() { collect(text, at: 0, size: 0) { _ in } }
        return receipt
    }

    package func prepare() -> Failure? { source.output.prepare() }
    package func standDown() { source.output.standDown() }
    package func setJobs(_ count: Int) { source.output.setJobs(count) }
    package func abort(for ending: Ending) { source.output.abort(for: ending) }

    package func conclude(_ settlement: Settlement, in ledger: any SettlementLog) {
        let product = source.takeProduct(of: settlement)
        if settlement.fate == .released, let text = product.text {
            let settlement = keeper == nil ? settlement.compacted() : settlement
            return collect(
                text, at: settlement.parcels[0].position, of: settlement.parcels, size: 2 * settlement.parcels.size
            ) {
                ledger.enter($0 ? settlement : Settlement(parcels: settlement.parcels, fate: .unsent))
            }
        }
        if let text = product.failedOutput { standardError.write(text) }
        var settlement = settlement
        settlement.briefReason = product.briefReason
        ledger.enter(settlement)
        if let text = product.text, file != nil {
            standardOutput.write(text)
        } else if let text = product.text {
            add(.loose(text, size: 2 * settlement.parcels.size, onEnd: { _ in }), at: settlement.parcels[0].position)
        }
        // The results behind a record that the next run will send go on waiting for that record.
        let comesBack = { [self] (parcel: Parcel) in
            settlement.fate == .unsent && keeper?.done.comesAgain(parcel) == true
        }
        noteSettled(settlement.parcels.filter { !comesBack($0) })
    }

    // MARK: The way of a result

    /// - Parameter onEnd: Is told whether the result has become safe.
    private func collect(
        _ text: ResultText, at position: Int, of parcels: [Parcel] = [], size: Int, onEnd: @escaping (Bool) -> Void
    ) {
        guard let keeper else {
            add(.loose(text, size: size, onEnd: onEnd), at: position)
            return noteSettled(parcels)
        }
        keeper.keep(text, at: position) { [self] keeping in
            if case .failed = keeping { return onEnd(false) }
            onEnd(true)
            if case .kept(let result) = keeping { add(.kept(result), at: position) }
            noteSettled(parcels)
        }
    }

    private func add(_ result: Result, at position: Int) {
        sizeOfWaiting += result.size
        if order == nil { ready.append(result) } else { order?.add(result, at: position) }
    }

    private func noteSettled(_ parcels: [Parcel]) {
        for parcel in parcels { order?.noteSettled(parcel.positions) }
        writeWhatIsReady()
        isCrowded = sizeOfWaiting > settings.memoryForBookkeeping
    }

    private func writeWhatIsReady() {
        ready += order?.takeReady() ?? []
        guard !ready.isEmpty else { return }
        open()
        for result in isOpened ? exchange(&ready, with: []) : [] {
            sizeOfWaiting -= result.size
            switch result {
            case .loose(let text, _, let onEnd): destination.write(text, then: onEnd)
            case .kept(let result): keeper?.write(result, with: destination)
            }
        }
    }

    /// Returns whether rows with the header of the results may be appended to the file.
    @discardableResult
    private func checkHeader() -> Bool {
        guard !isHeaderChecked, let header = source.header else { return headerFailure == nil }
        isHeaderChecked = true
        guard let file, let table = settings.table, !header.isEmpty,
            let start = file.peek(0..<4 * header.count + 4096), !start.isEmptyText,
            !table.haveSameColumns(start, header)
        else { return true }
        let columns = Array(header.dropLast(header.lineEnd.count)).excerpt
        headerFailure = file.failure("its header differs from \(columns), so the rows would not fit; name another file")
        return false
    }

    /// Writes what comes before the first result, if the header is known.
    private func open() {
        guard !isOpened, let header = source.header, checkHeader() else { return }
        isOpened = true
        file?.layout = (header, header.isEmpty ? settings.delimiter : source.lineEndOfFile ?? header.lineEnd)
        // A file that has been rotated before the first result gets its lead-in as it is reopened.
        if keeper == nil { _ = try? file?.follow() }
        let leadIn = file?.leadIn ?? header
        guard !leadIn.isEmpty else { return }
        if let keeper {
            keeper.write(leadIn: leadIn, with: destination)
        } else {
            destination.write(ResultText([.bytes(leadIn)]))
        }
    }

    // MARK: The end of a run

    /// Blocks until every result that may go has been written, and reports what went wrong meanwhile.
    package func close(after ending: Ending, mayWait: () -> Bool) {
        let earlierBreakdown = ending.failure.map(Ending.broken) ?? ending
        onChange = {}
        keeper?.spoolWriter.drain(while: mayWait)
        if ending == .finished { order?.noteEndOfInput() }
        // A result that is not kept for a later run is written now, whatever is missing before it.
        ready += order?.takeReady() ?? []
        ready += order?.takeAll().filter { if case .loose = $0 { true } else { false } } ?? []
        if ending == .finished, file?.size ?? 0 == 0 { open() }
        writeWhatIsReady()
        for writer in writers { writer.drain(while: mayWait) }
        while let committer = keeper?.committer, committer.writer?.isAnyoneWaitingForSync == true {
            committer.syncNow()
            destination.drain(while: mayWait)
        }
        if let breakdown, breakdown != earlierBreakdown {
            console.report(breakdown.failure ?? Failure(writing: SystemError.brokenPipe))
        }
        file?.checkAtEnd()
        source.closingNotice.map(console.notice)
        tellOfKeptResults(after: ending)
    }

    private func tellOfKeptResults(after ending: Ending) {
        guard let log = keeper?.log, keeper?.committer.failure == nil, log.saved.keptCount > 0 else { return }
        let message =
            "\(log.saved.keptCount.counting("result")) kept beside \(log.statePath) for the next run to write"
        switch ending {
        case .countReached, .stopped, .readerLeft: console.hint(message, on: "results")
        default: console.notice(message)
        }
    }
}

extension Settlement {
    /// A copy whose records do not keep alive the large blocks that they were read in.
    fileprivate func compacted() -> Settlement {
        var copy = self
        for index in parcels.indices { copy.parcels[index].compact() }
        return copy
    }
}
