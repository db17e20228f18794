/// The progress of a job while a run changes it, and the changes that have yet to be written.
package final class ProgressLog {
    /// The progress as it was when this run began.
    package private(set) var earlier: JobProgress
    private(set) var progress: JobProgress
    /// Whether the changes are wanted, which they are not in a dry run.
    let isRecording: Bool
    /// Makes sure that only its owner can read the state, and returns whether that has worked.
    let makePrivate: () -> Bool
    private var changes: [JobProgress.Entry] = []

    init(after earlier: JobProgress, isRecording: Bool, makePrivate: @escaping () -> Bool) {
        self.earlier = earlier
        self.isRecording = isRecording
        self.makePrivate = makePrivate
        progress = earlier
    }

    var hasChanges: Bool { !changes.isEmpty }

    func note(_ entry: JobProgress.Entry) {
        progress.apply(entry)
        if isRecording { changes.append(entry) }
    }

    /// Makes a change that is no reason to write the state. The next block that holds the whole state will have it, and the
    /// first block of a run is such a block.
    func amend(with entry: JobProgress.Entry) { progress.apply(entry) }

    /// Takes over the edits that a check of the input has found, before any record is read.
    func mend(_ edits: [Fingerprinter.Edit]) {
        progress.mend(edits)
        earlier = progress
    }

    func takeChanges() -> [JobProgress.Entry] { exchange(&changes, with: []) }

    /// The entries that rebuild the whole progress, which take the place of the changes.
    func takeWhole() -> AnySequence<JobProgress.Entry> {
        changes = []
        progress.prune()
        return progress.entries
    }
}
