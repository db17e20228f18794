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
/// that it has arrived.
package final class ResultKeeper {
    let state: JobState
    let spoolWriter: ResultWriter
    /// The file of --output, if it is a regular one.
    private var file: ResultFile?
    private let repair: FileRepair

    /// Repairs the file that the last run wrote to.
    /// - Parameter path: The file of this run's --output.
    package init(_ state: JobState, path: String?, on scheduler: any Scheduler, console: any Messenger) throws(Failure)
    {
        self.state = state
        let spool = state.spool
        spoolWriter = ResultWriter(to: ReadySink(receive: spool.append), on: scheduler) {
            .broken(Failure("--state: a result cannot be kept in \(spool.directory): \($0)"))
        }
        repair = FileRepair(state: state, console: console)
        try repair.repair(before: path)
    }

    /// Makes the state on the disk agree with the files, and returns the results that earlier runs have left waiting.
    func begin(with output: ResultFile?) -> [KeptResult] {
        if let output, output.isRegular, let status = try? output.descriptor.status {
            file = output
            let name = repair.storedName(of: output.path)
            state.noteResults(.file(SavedResults.File(name: name, size: status.size, node: status.identity.number)))
            state.writer?.companions.append(output.descriptor)
            // A new file is on the disk only when its directory is.
            try? Descriptor(path: Path.parent(of: Path.target(of: output.path)), .read).synchronize()
        }
        state.writer?.syncNow()
        guard state.failure == nil else { return [] }
        let kept = state.results.kept
        state.spool.adopt(kept)
        return kept
    }

    enum Keeping {
        case kept(KeptResult)
        case empty
        case failed
    }

    func keep(_ text: ResultText, at position: Int, then onEnd: @escaping (Keeping) -> Void) {
        spoolWriter.write(text) { [state] isWritten in
            guard isWritten else {
                state.spool.abandon()
                return onEnd(.failed)
            }
            guard let result = state.spool.finish(position: position) else { return onEnd(.empty) }
            state.noteResults(.kept(result))
            onEnd(.kept(result))
        }
    }

    func write(opening: [UInt8], with writer: ResultWriter) {
        let text = ResultText([.bytes(opening)])
        guard let file else { return writer.write(text) }
        state.noteResults(.opening(opening))
        append(text, to: file, with: writer) {}
    }

    func write(_ result: KeptResult, with writer: ResultWriter) {
        let offset = result.place.lowerBound
        let noteWritten = { [state] in
            state.noteResults(.written(offset: offset))
            state.writer?.whenSynced { state.spool.release(result) }
        }
        guard let file else { return writer.write(state.text(of: result)) { if $0 { noteWritten() } } }
        // Somebody else may have appended to the file since the last result.
        if !state.results.isAnythingDue, file.size != state.results.file?.size { state.noteResults(.size(file.size)) }
        state.noteResults(.due(offset: offset))
        append(state.text(of: result), to: file, with: writer, then: noteWritten)
    }

    /// Waits until the state is on the disk, appends `text`, and calls `action` when the file is on the disk too.
    private func append(
        _ text: ResultText, to file: ResultFile, with writer: ResultWriter, then action: @escaping () -> Void
    ) {
        state.writer?.whenSynced { [state] in
            writer.write(text) { isWritten in
                guard isWritten else { return }
                let size = file.size
                state.writer?.whenSynced {
                    state.noteResults(.size(size))
                    action()
                }
            }
        }
    }
}
