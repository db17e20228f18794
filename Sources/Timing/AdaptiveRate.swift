import Units

/// Finds the rate that a server allows, from which of its attempts succeed and which are refused.
///
/// A run of refusals is one event. While it lasts, attempts go with growing pauses. When it ends, the rate is set once,
/// to a little under the rate of the successes before it. The rate then stays for a while, and afterwards grows ever
/// faster until the next refusal. The constants come from simulations such as those in `AdaptiveTests`.
struct AdaptiveRate: Sendable {
    private struct Refusals {
        /// When the first refused attempt began.
        let start: Time
        var count = 0
    }

    /// The share of the measured rate that is used.
    private static let margin = 0.98
    /// A lone refusal changes nothing while the recent share of refusals stays below this.
    private static let forgivenShare = 0.025
    private static let weightOfLatestAttempt = 0.02
    /// After this many refusals in a row, the server is not merely asking for a lower rate.
    private static let mostProbes = 10
    /// The pauses between attempts while the refusals go on, in seconds.
    private static let usualPause = 0.2
    private static let longestPause = 0.75
    /// Refusals that last this long are an outage or a ban, which is too costly to provoke again soon.
    private static let outage = 1.0
    private static let longestStay = 600.0
    private static let lowestRate = 1.0 / 300

    /// Attempts a second, or `nil` until the first refusal.
    private(set) var rate: Double?
    /// No attempt begins before this time.
    private(set) var opening = Time.distantPast

    /// The rate that was last set, the measured rate that it came from, and for how many seconds it stays.
    private var base = 0.0
    private var measured: Double?
    private var stay = 1.0
    /// For how many seconds attempts have succeeded since the rate was set. Idle time does not count.
    private var progress = 0.0
    private var shareRefused = 0.0
    private var refusals: Refusals?
    /// The recent successes. Those within a few milliseconds share an element, which bounds the memory.
    private var successes: [(time: Time, count: Int)] = []
    /// Successes before this time say nothing of the present limit.
    private var measuringSince: Time?

    /// - Parameter rate: The rate that an earlier run has found.
    init(rate: Double? = nil) {
        self.rate = rate
        base = rate ?? 0
        measured = rate
    }

    /// Whether refusals have gone on for so long that a lower rate is no answer to them.
    var isShutOut: Bool { refusals?.count ?? 0 > Self.mostProbes }

    mutating func noteTurn(at now: Time) {
        if let rate { opening = (now - opening > Rate.longestCatchUp ? now : opening) + .seconds(1 / rate) }
        // After a pause, one attempt finds out whether the refusals are over before others follow it.
        if let refusals, now - refusals.start > .seconds(Self.usualPause) {
            opening = max(opening, now + .seconds(Self.usualPause))
        }
    }

    /// Notes a refusal. Of attempts that were under way together, only the first refusal is to be noted.
    mutating func noteRefusal(ofAttemptBegunAt began: Time, at now: Time) {
        let count = (refusals?.count ?? 0) + 1
        refusals = Refusals(start: refusals?.start ?? began, count: count)
        measuringSince = measuringSince ?? began
        shareRefused += Self.weightOfLatestAttempt * (1 - shareRefused)
        guard count > 1 else { return }
        // At a high rate the first pauses are short, and grow faster.
        let first = min(8 / (rate ?? 1), Self.usualPause)
        let pause = (2..<min(count, 20)).reduce(first) { pause, _ in pause * (pause < Self.usualPause ? 3 : 1.5) }
        opening = max(opening, now + .seconds(min(pause, Self.longestPause)))
    }

    /// - Parameters:
    ///   - isAfterRefusals: Whether the attempt began after the latest refusal was noted.
    ///   - ceiling: The attempts a second that the pace allows, if the pace counts attempts.
    mutating func noteSuccess(
        ofAttemptBegunAt began: Time, isAfterRefusals: Bool, ceiling: Double?, at now: Time
    ) {
        measuringSince = measuringSince ?? began
        shareRefused *= 1 - Self.weightOfLatestAttempt
        // The rate is measured over a second, or over eight attempts if those take longer.
        let present = max(min(rate ?? .infinity, ceiling ?? .infinity), Self.lowestRate)
        let window = max(1, 8 / present)
        if let refusals, isAfterRefusals {
            self.refusals = nil
            if refusals.count > 1 || shareRefused >= Self.forgivenShare {
                slowDown(after: refusals, until: began, from: present, window: window)
            }
        } else if refusals == nil {
            successes.removeFirst(successes.firstIndex { $0.time > began - .seconds(window * 1.5) } ?? successes.count)
            speedUp(window: window)
        }
        if let last = successes.last, began - last.time < .seconds(window / 100) {
            successes[successes.count - 1].count += 1
        } else {
            successes.append((began, 1))
        }
    }

    private mutating func slowDown(after refusals: Refusals, until end: Time, from present: Double, window: Double) {
        let length = (end - refusals.start).seconds
        let start = max(refusals.start - .seconds(window), measuringSince ?? .distantPast)
        let count = successes.reduce(0) { $0 + ($1.time >= start ? $1.count : 0) }
        // A server that counts in windows refuses for the rest of a window, so part of that time belongs to the rate.
        let span = (refusals.start - start).seconds
        let isOutage = length - 1 / present >= Self.outage
        let cycle = min(span + length, max(window, span + length / 4))
        let time = isOutage ? max(span, 1) : max(cycle, min(20 / present, 0.5))
        // A handful of successes says little, so it does not justify a deep cut.
        let lowest = count < 4 && present.isFinite ? present / 3 : 0
        let found = max(Double(max(count, 1)) / time, lowest)
        let isSameLimit = measured.map { abs(found / $0 - 1) < 0.2 } == true

        measured = found
        base = max(min(found, present) * Self.margin, Self.lowestRate)
        rate = base
        opening = end + .seconds(1 / base)
        progress = 0
        stay = max(1, 8 / base) * (isSameLimit ? 2 : 1)
        if isOutage { stay = max(stay, min(11 * length, Self.longestStay)) }
        if length - 1 / present >= 0.12 { measuringSince = end }
    }

    private mutating func speedUp(window: Double) {
        // A rate far above what is being sent has not been tested, and is not raised any further.
        guard let rate, rate < 2 * Double(successes.reduce(1) { $0 + $1.count }) / window else { return }
        progress += 1 / rate
        let growing = max(progress - stay, 0) / max(1, 2 / base)
        self.rate = base * (1 + 0.2 * growing + 0.2 * growing * growing * growing)
    }
}
