import Flow
import Records
import Timing

/// A backlog in which the content of records decides when they are ready. The turnstile keeps it informed.
protocol TimedBacklog: Backlog {
    /// Says whether the record at a position is to go regardless of its time.
    var isHurried: (Int) -> Bool { get set }
    /// When another run could start without breaking this backlog's pace.
    var settled: Duration { get }

    /// When records that have had a turn may have another.
    func earliestRepeat(of runs: [Run], claim: Claim) -> Duration
    func note(_ turn: Turn, of runs: [Run])
}

/// A turn that has been taken.
struct Turn {
    var release: Release
    /// When the turnstile's own rules would have let it begin.
    var allowedSince: Duration
    var isUnpaced: Bool
    var isRepeat: Bool
}

extension Schedule {
    mutating func spend(_ turn: Turn) {
        if turn.isUnpaced { spendOutOfTurn(turn.release) } else { spend(turn.release) }
    }
}
