import Units

/// Finds how many attempts a server takes at once.
///
/// A limit on the rate brings refusals too, and those must not lower the number. The evidence for a limit on open
/// attempts is that refusals come at the peak: the attempts that were open beside the refused one, and were not refused
/// themselves, are as many as the server has lately accepted at once. When two waves of refusals in a row show that,
/// and the second has got no further than the first, the number is lowered to that peak.
///
/// Once such a limit is known, one wave straight after a rest, such as a hold, lowers the number further, as long as attempts are
/// quicker than the hold. Clients that compete for a server need that, since none of them keeps a steady peak.
///
/// After a while one more attempt is tried. If that goes well the number rises by ever larger steps, and the first
/// refusal takes the latest step back.
struct AdaptiveJobs: Sendable {
    /// What a refusal has shown.
    enum Finding {
        case nothing
        /// Other attempts get through, but so far only one record has been refused, which may be the record's own fault.
        case othersGetThrough
        /// The refusal is put down to the number of open attempts.
        case tooMany
        /// A higher number has been tried and taken back, so the refusals are over.
        case riseUndone
    }

    /// The attempts that were open at one moment, without those that have been refused since.
    private struct Crowd {
        var size = 0
        /// The serial number of the last attempt that had begun by that moment.
        var lastSerial = 0

        mutating func remove(_ attempt: AttemptReport) { if attempt.serial <= lastSerial { size -= 1 } }
    }

    /// The refusals of attempts that were under way together.
    private struct Wave {
        /// The other attempts that were open at the first refusal, and the peak as it stood then.
        var others: Crowd
        var peak: Crowd
        /// The position of the refused record, or `nil` if several records have been refused.
        var position: Int?
        let began: Time
        /// The number and the time of the next rise as they were before the wave.
        let number: Int?
        let nextRise: Time
        /// The number before the rise that the wave has ended, if it has ended one.
        let fallback: Int?
        /// Whether the attempts of the wave began after a rest, and are quick enough to have ended within a hold.
        let followsRest: Bool

        var isAtPeak: Bool { others.size >= max(peak.size, 1) }

        mutating func remove(_ attempt: AttemptReport) {
            others.remove(attempt)
            peak.remove(attempt)
        }
    }

    /// A higher number that has yet to prove itself, by as many accepted attempts as the number says.
    private struct Rise {
        let from: Int
        let began: Time
        var accepted = 0
    }

    /// The time between two rises that fail, in lengths of a hold. Such a rise costs a hold only if the server names a wait.
    private static let holdsBetweenRises = (named: 8, unnamed: 3)
    private static let leastTimeBetweenRises = Time.seconds(1)

    /// How many attempts may be open, or `nil` if refusals have not shown a limit.
    private(set) var number: Int?

    private var open = 0
    /// When an attempt last ended, and when one last did that others had to wait for.
    private var lastEnd: Time?
    private var lastRelief = Time.distantPast
    /// For how long no attempt was open before the present ones began. It is zero once one of them has been accepted.
    private var rest = Time.zero
    /// The most attempts that have lately been accepted at once.
    private var peak = Crowd()
    /// The peak is measured anew when an attempt is accepted whose serial number is above this.
    private var lastSerialOfPeak = Int.max
    /// How long the latest accepted attempt took.
    private var duration: Time?
    private var waves: (earlier: Wave?, latest: Wave?)
    private var rise: Rise?
    private var step = 1
    /// The highest number that the server has lately allowed. Each rise that fails brings it down by one.
    private var highest = 0
    private var nextRise = Time.distantPast
    private var timeBetweenRises = leastTimeBetweenRises

    /// No attempt begins before this time. An attempt beyond the number may begin when a rise is due.
    var opening: Time { isFull ? max(nextRise, lastRelief) : lastRelief }

    private var isFull: Bool { open >= number ?? .max }

    /// Notes how many attempts are open, each time that one has begun or ended.
    mutating func noteOpen(_ count: Int, at now: Time) {
        defer { open = count }
        guard count > open else {
            if isFull { lastRelief = now }
            lastEnd = now
            return
        }
        if let present = number, isFull {
            rise = Rise(from: present, began: now)
            number = max(present + step, count)
            step = min(step * 2, 1 << 20)
            nextRise = now + timeBetweenRises
        } else if open == 0, let lastEnd {
            // Time in which nothing was asked of the server does not bring a rise any nearer.
            rest = now - lastEnd
            nextRise = min(nextRise + rest, now + timeBetweenRises)
        }
    }

    /// Notes an attempt that has not been refused.
    mutating func noteAcceptance(of attempt: AttemptReport, at now: Time) {
        (duration, rest) = (now - attempt.began, .zero)
        let crowd = Crowd(size: attempt.othersOpen + 1, lastSerial: attempt.lastSerial)
        if attempt.serial > lastSerialOfPeak {
            (peak, lastSerialOfPeak) = (crowd, .max)
        } else if crowd.size > peak.size {
            peak = crowd
        }
        guard let began = rise?.began, attempt.began >= began else { return }
        rise?.accepted += 1
        if rise?.accepted == number { (rise, nextRise) = (nil, now) }
    }

    /// - Parameter hold: How long a hold is that does not follow another.
    mutating func noteRefusal(of attempt: AttemptReport, hold: Time, at now: Time) -> Finding {
        peak.remove(attempt)
        waves.earlier?.remove(attempt)
        waves.latest?.remove(attempt)
        // Without the time of a hold between them, two waves would meet the same limit on the rate.
        let isApart = rise != nil || now - (waves.latest?.began ?? .distantPast) >= hold
        if attempt.serial > waves.latest?.others.lastSerial ?? 0, isApart {
            beginWave(with: attempt, hold: hold, at: now)
        }
        if waves.latest?.position != attempt.position { waves.latest?.position = nil }
        guard let latest = waves.latest, attempt.serial <= latest.others.lastSerial else { return .nothing }
        let others = latest.others.size
        let isOneRecord = latest.position != nil && latest.position == waves.earlier?.position
        if let before = latest.number, latest.followsRest, !isOneRecord {
            guard others > 0 else {
                (number, nextRise) = (latest.fallback ?? before, latest.nextRise)
                return .nothing
            }
            setNumber(to: others, after: attempt, hold: hold, at: now)
            return .tooMany
        }
        if let fallback = latest.fallback {
            setNumber(to: max(fallback, others), after: attempt, hold: hold, at: now)
            return .riseUndone
        }
        guard let earlier = waves.earlier, earlier.isAtPeak, latest.isAtPeak else { return .nothing }
        guard !isOneRecord else { return .othersGetThrough }
        if others <= earlier.others.size { setNumber(to: earlier.others.size, after: attempt, hold: hold, at: now) }
        return .tooMany
    }

    private mutating func beginWave(with attempt: AttemptReport, hold: Time, at now: Time) {
        if rise != nil { highest -= 1 }
        waves.earlier = waves.latest
        waves.latest = Wave(
            others: Crowd(size: attempt.othersOpen, lastSerial: attempt.lastSerial), peak: peak,
            position: attempt.position, began: now, number: number, nextRise: nextRise, fallback: rise.take()?.from,
            followsRest: rest >= hold / 2 && duration ?? .never < hold)
        lastSerialOfPeak = min(lastSerialOfPeak, attempt.lastSerial)
    }

    /// Sets the number, which no wave can raise.
    private mutating func setNumber(to count: Int, after attempt: AttemptReport, hold: Time, at now: Time) {
        number = min(waves.latest?.number ?? count, count)
        step = 1
        highest = max(highest, count)
        // Far below the highest number, a hold costs few attempts and a rise may gain many, so rises come sooner.
        let (named, unnamed) = Self.holdsBetweenRises
        let holds = attempt.namedWait == nil ? unnamed : max(named * count / max(highest, 1), unnamed)
        timeBetweenRises = max(hold * holds, duration ?? .zero, Self.leastTimeBetweenRises)
        nextRise = now + timeBetweenRises
    }
}
