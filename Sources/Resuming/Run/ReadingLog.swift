import Records
import Rotation

/// Where the sources tell the state what they have read, so that a later run can find those records again.
package final class ReadingLog {
    package let pipeKeeper: PipeKeeper
    /// Whether this run has marked a followed name.
    private(set) var hasMarked = false
    private let log: ProgressLog
    private let done: any DoneRecords
    private let table: Table?
    /// Whether the input of a later run need not continue or repeat this one, because the records are known by their ids.
    private let takesAnyInput: Bool

    init(in log: ProgressLog, done: any DoneRecords, pipeKeeper: PipeKeeper, input: JobInput) {
        self.log = log
        self.done = done
        self.pipeKeeper = pipeKeeper
        table = input.table
        takesAnyInput = input.kind == .stream && input.ids != nil
    }

    /// Notes an input of a stream that could not be read while later inputs can.
    /// - Returns: What the user has to do to have that input read by a later run.
    package func noteLeftOut(_ operand: String) -> String? {
        let isNew = !log.progress.leftOut.contains(operand)
        // An input that is missing from the part that is already done makes the whole input differ.
        guard log.progress.kind == .stream, !takesAnyInput, done.hasFoundPlace || !isNew else { return nil }
        if isNew { log.note(.leftOut(name: operand)) }
        return "to have a later run read it, put \(operand) at the end of the command line"
    }

    /// Notes the records that were read from a followed input. They are owed from now on, so that each keeps its number
    /// however the run ends.
    /// - Parameter stretch: Where the records lie, if they come from a file.
    package func noteRead(_ positions: Range<Int>, _ stretch: Stretch?) {
        noteHeader()
        log.note(.reached(positions.upperBound - 1, digest: 0))
        log.note(.owed(positions, digests: []))
        if let stretch { log.note(.stretch(stretch)) }
    }

    /// Has records from a pipe kept beside the state, unless they are done before their time comes.
    /// - Parameter onSafe: Is called once the records are done or kept.
    package func keepWhileWaiting(_ parcels: [Parcel], _ urgency: PipeKeeper.Urgency, onSafe: @escaping () -> Void) {
        guard log.isRecording, !takesAnyInput, !parcels.isEmpty else { return onSafe() }
        pipeKeeper.take(parcels, urgency: urgency, onSafe: onSafe)
    }

    func noteHeader() {
        if log.progress.header == nil, let header = table?.header { log.note(.header(header.selfDescribing)) }
    }

    package func mark(_ name: String, _ bookmark: Bookmark) {
        hasMarked = true
        var stored = log.progress.bookmarks[name]
        guard stored != bookmark else { return }
        stored?.marks = bookmark.marks
        log.note(stored == bookmark ? .marks(name: name, bookmark.marks) : .bookmark(name: name, bookmark))
    }

    package func forgetBookmark(of name: String) {
        if log.progress.bookmarks[name] != nil { log.note(.forgotten(name: name)) }
    }

    package func noteTimes(_ times: JobTimes) { log.note(.times(times)) }

    /// Gives up the owed records among `positions` as lost, and returns how many there are.
    @discardableResult
    package func giveUp(_ positions: Range<Int>) -> Int {
        let count = log.progress.undone(in: positions).reduce(0) { $0 + $1.count }
        log.note(.done(positions))
        log.note(.lost(log.progress.lostCount + count))
        pipeKeeper.noteDone()
        return count
    }
}
