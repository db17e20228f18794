import Messages
import Platform
import Records
import Resuming

/// Where the unread rest of the input is kept at an early end.
package protocol RemainderFile: AnyObject {
    var path: String { get }
    var failure: Failure? { get }
    /// - Parameter isContinuation: Whether the bytes continue the record that was appended last.
    func appendUnread(_ parcel: Parcel, isContinuation: Bool)
    /// Blocks until everything appended has been written, and returns whether the writing succeeded.
    func drain(wasSignalled: Bool) -> Bool
}

/// What becomes of the input that an early end leaves unread.
extension InputSource {
    /// Whether `parcel` came from a seekable standard input, which can be rewound for the next program to read.
    package func canHandBack(_ parcel: Parcel) -> Bool {
        seekable.map { $0.start <= parcel.offset && parcel.offset < $0.end } == true
    }

    /// Leaves a seekable standard input just after the record that ends at `offset` in the feed, as head(1) does.
    package func handBackStandardInput(after offset: Int) {
        guard let seekable, let reached = Descriptor.standardInput.offset else { return }
        Descriptor.standardInput.seek(
            to: min(seekable.fileOffset + seekable.skipped + max(offset - seekable.start, 0), reached))
    }

    /// Whether input is known to be there that has not been read. A followed file does not count, because it has no end.
    package var hasUnreadInput: Bool {
        guard !settings.follows, !feed.isExhausted else { return false }
        return !upcoming.isEmpty || readers.contains(where: \.input.hasUnreadBytes)
    }

    /// Marks the pipes whose writers have gone as finite, so that `closeEarly` saves their unread rest too. This is for
    /// a run that a long hold ends, where nobody has asked for the run to end.
    package func takeEndedPipesForFinite() {
        for reader in readers { reader.input.takeForFiniteIfEnded() }
    }

    /// Accounts for half-read records, and appends the unread rest of regular files to `file`.
    package func closeEarly(savingTo file: (any RemainderFile)?, keepingStandardInput: Bool, wasSignalled: Bool) {
        func save(_ reader: Reader) {
            let isKept = keepingStandardInput && reader.input.isStandardInput && seekable != nil
            guard let file, !isKept, reader.failure?.status != .usage else { return }
            do {
                try reader.readRest { parcel, isContinuation in
                    guard file.drain(wasSignalled: wasSignalled) else { return false }
                    file.appendUnread(parcel, isContinuation: isContinuation)
                    return true
                }
            } catch {
                console.report(Failure("\(reader.input.name): \(error)"))
            }
        }
        // With --state the next run reads the rest, so nothing is saved. The exception is a followed pipe, which cannot
        // be read a second time.
        if let state = feed.state {
            for reader in readers where settings.follows { empty(reader, into: state) }
            return
        }
        for reader in readers {
            if reader.input.isFinite {
                save(reader)
            } else if let unfinished = reader.takeUnfinished() {
                put([unfinished], from: reader)
                guard let file, unfinished.isOpenEnded || unfinished.delimiter.isEmpty else { continue }
                console.warn(
                    "\(reader.input.name): the last record in \(file.path) is incomplete, because its end had not been read"
                )
            }
        }
        guard let file, file.failure == nil, !settings.follows, readers.first?.failure?.status != .usage else { return }
        for input in upcoming where (try? FileStatus(operand: input.operand).kind) == .regular {
            Descriptor.awaitLease(on: input.operand, .read)
            if let reader = try? makeReader(for: input) { save(reader) }
        }
    }

    /// Has the state keep what a pipe holds at this moment.
    private func empty(_ reader: Reader, into state: JobState) {
        guard let pipe = reader.input.pipe else { return }
        PipeDrain(reader: reader, pipe: pipe).drain { put($0, from: reader) }
        // A record that is too long has stopped the reading, and must not be sent in part.
        let isFitToKeep = reader.failure == nil
        guard let unfinished = reader.takeUnfinished() else { return }
        put([unfinished], from: reader, areFitToKeep: isFitToKeep)
        guard isFitToKeep, unfinished.isOpenEnded || unfinished.delimiter.isEmpty else { return }
        console.warn(
            "\(reader.input.name): the last record that is kept beside \(state.path) is incomplete, because its end had not come"
        )
    }
}
