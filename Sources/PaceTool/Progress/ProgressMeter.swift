import Flow
import Platform

/// Works out how far a run has come.
struct ProgressMeter {
    private let settings: Settings
    private let pipeline: Pipeline
    private let ledger: Ledger
    /// The size of the whole input, if it is all regular files that are read to their ends.
    private let total: Int?
    /// Recent counts, so that the rate shown falls when the reader stalls.
    private var samples: [(time: Duration, released: Int)] = []

    init(_ settings: Settings, pipeline: Pipeline, ledger: Ledger) {
        self.settings = settings
        self.pipeline = pipeline
        self.ledger = ledger
        let sizes = settings.input.operands.compactMap { operand -> Int? in
            guard let status = try? FileStatus(operand: operand), status.kind == .regular else { return nil }
            return status.size - (operand == "-" ? Descriptor.standardInput.offset ?? 0 : 0)
        }
        let isFinite =
            sizes.count == settings.input.operands.count && !settings.input.follows && !settings.input.isTicking
        total = isFinite ? sizes.reduce(0, +) : nil
    }

    mutating func line(at now: Duration) -> ProgressLine {
        let counts = ledger.counts
        let waitingBytes = Double(ledger.bytesRead - ledger.bytesSettled)
        var line = ProgressLine(
            counts: counts, rate: recentRate(at: now),
            fill: max(
                Double(counts.waiting) / Double(max(settings.capacity.records, 1)),
                waitingBytes / Double(max(settings.capacity.bytes, 1))),
            isPaused: pipeline.turnstile.isPaused, next: pipeline.turnstile.nextTurn.map { max($0 - now, .zero) })
        guard let total, total > 0, ledger.bytesRead > 0 else { return line }
        let recordSize = Double(ledger.bytesRead) / Double(counts.read)
        var left = Double(max(total - ledger.bytesSettled, 0)) / recordSize
        let perTurn = settings.batch.map { max(min(Double($0.records), Double($0.bytes) / recordSize), 1) } ?? 1
        left = min(left, Double(pipeline.turnstile.turnsLeft) * perTurn)
        let settled = Double(counts.released + counts.dropped + counts.failed)
        line.done = settled / max(settled + left, 1)
        guard !line.isPaused else { return line }
        let turns = Int((left / perTurn).rounded(settings.batch == nil ? .toNearestOrEven : .up))
        let byRules = pipeline.turnstile.estimate(turns: turns, bytes: Int(left * recordSize))
        // Where something other than the rules sets the pace, only experience can tell.
        let isRuled = byRules > .zero && settings.isPacedByRulesAlone
        line.remaining = isRuled || settled == 0 ? byRules : max(byRules, now * (left / settled))
        return line
    }

    /// The rate over the last few seconds, or the last two releases if those are further apart.
    private mutating func recentRate(at now: Duration) -> Double {
        let released = ledger.counts.released
        if samples.last?.released != released { samples.append((ledger.lastRelease, released)) }
        while samples.count > 2, now - samples[1].time > .seconds(5) { samples.removeFirst() }
        guard let first = samples.first(where: { $0.released > 0 }), let last = samples.last, last.time > first.time
        else {
            return ledger.rate
        }
        let (count, span) = (Double(last.released - first.released), (last.time - first.time).seconds)
        return min(count / span, (count + 1) / (now - first.time).seconds)
    }
}
