import Units

/// What only the run that is under way knows of its job. The run sends it to `pace ctl` as lines, in the order of the
/// members, with an empty line for a value that is missing.
package struct RunFigures {
    /// The records a second that the run has achieved, and the time that the rest will take.
    package var rate = 0.0
    package var timeLeft: Time?
    /// What the pace allows in a second, and the pace in words.
    package var pace: Double?
    package var spelledPace: String?
    /// How many commands may run at once.
    package var jobs: Int?
    package var isPaused = false
    package var hold: Time?
    /// A sentence on the turns that were missed, if any were.
    package var missedTurns: String?
    package var recordsLeft: Int?

    package init() {}

    init?(parsing text: String) {
        let lines = text.split(separator: "\n", omittingEmptySubsequences: false).map { $0.isEmpty ? nil : String($0) }
        guard lines.count >= 9, let rate = lines[0].flatMap(Double.init) else { return nil }
        let time = { (line: String?) in line.flatMap { Int($0) }.map(Time.nanoseconds) }
        (self.rate, timeLeft, pace, spelledPace) = (rate, time(lines[1]), lines[2].flatMap(Double.init), lines[3])
        (jobs, isPaused, hold, missedTurns) = (lines[4].flatMap { Int($0) }, lines[5] != nil, time(lines[6]), lines[7])
        recordsLeft = lines[8].flatMap { Int($0) }
    }

    package var text: String {
        let values: [(any CustomStringConvertible)?] = [
            rate, timeLeft?.nanoseconds, pace, spelledPace, jobs, isPaused ? "paused" : nil, hold?.nanoseconds,
            missedTurns, recordsLeft,
        ]
        return values.map { ($0?.description ?? "") + "\n" }.joined()
    }
}
