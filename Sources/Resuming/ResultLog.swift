/// What a state knows of results, and the spool in which they wait.
package final class ResultLog {
    package let statePath: String
    package let spool: ResultSpool
    /// When the previous run last wrote the state, as a file modification time.
    package let lastRun: Int
    /// Whether the last entries of the state were left out, because a power cut has lost results that they count.
    package let wasRolledBack: Bool
    /// Is added to the position of each result that this run keeps. Under --id the positions begin anew in each run, and
    /// the results of earlier runs have to stay ahead.
    package let positionOffset: Int
    private let log: ProgressLog

    init(in log: ProgressLog, of stored: StoredJob, at path: String) {
        self.log = log
        statePath = path
        let beginsAnew = log.earlier.kind == .stream && log.earlier.hasIDs
        positionOffset = beginsAnew ? log.earlier.results.kept.map(\.position).max() ?? 0 : 0
        (spool, lastRun, wasRolledBack) = (stored.spool, stored.lastWritten, stored.wasRolledBack)
    }

    package var saved: SavedResults { log.progress.results }

    package func note(_ entry: SavedResults.Entry) { log.note(.results(entry)) }
}
