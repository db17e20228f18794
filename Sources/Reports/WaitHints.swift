import Messages
import Pacing
import Timing
import Units

/// Explains to a person at a terminal why the run looks hung or slow. The console shows each kind of hint only once.
package final class WaitHints: WaitObserver {
    private static let longWait = Time.seconds(10)
    private static let longLag = Time.seconds(60)

    private let console: any Messenger
    /// Whether to give a hint when a record has waited long. This is off if records are meant to wait, and after the
    /// hint has been given.
    private var watchesLag: Bool
    private var nextLagCheck: Time?
    /// What to say when a turn has been missed. It is `nil` without commands, and after the hint has been given.
    private var adviceOnBusySlots: String?

    package init(for plan: Plan, console: any Messenger) {
        self.console = console
        adviceOnBusySlots = plan.commands?.adviceOnBusySlots(steeredBy: nil)
        watchesLag = plan.replay == nil && !plan.waitsToCollect
    }

    package func observe(_ wait: WakeUpPlan, of pacer: borrowing Pacer, at now: Time) -> Time? {
        if let time = wait.nextRelease, time - now > Self.longWait {
            explain(wait.cause, until: time, status: pacer.status, at: now)
        }
        // After a refusal, more commands at once may be the last thing that the server wants.
        if pacer.hasMissedTurn, let advice = adviceOnBusySlots.take(), pacer.status.throttledAttempts == 0 {
            console.hint("a turn was missed because \(advice)", on: "slots")
        }
        guard watchesLag else { return nil }
        nextLagCheck = checkLag(of: pacer, at: now)
        return nextLagCheck
    }

    private func explain(_ cause: CauseOfWait?, until time: Time, status: PacerStatus, at now: Time) {
        let length = (time - now).rough
        switch cause {
        case .limit(let limit, let isPerKey):
            let option = isPerKey ? "--key-limit" : "--limit"
            let wait =
                limit.periods == nil
                ? "the next record waits \(length)," : "it is reset in \(length), so the next record waits"
            console.hint("\(option) \(limit.spelled) is used up; \(wait)", on: "limit", until: time)
        case .replay(let position):
            guard time - now > Self.longLag, let (before, last) = status.lastTimes else { return }
            let times = "from \(before.excerpt) to \(last.excerpt)"
            console.hint(
                "waiting \(length) for record \(position), \(times); use --max-gap to shorten such waits", on: "gap")
        case .pace, .hold, .store, .timetable, .roomForKey, nil:
            break
        }
    }

    /// Returns when to check again. Finding the oldest record takes time, so it is done about once a minute.
    private func checkLag(of pacer: borrowing Pacer, at now: Time) -> Time? {
        let status = pacer.status
        guard status.isInputLive, status.hasBacklog, !status.isPaused else { return nil }
        let margin = Self.longLag + .milliseconds(1)
        guard let check = nextLagCheck else { return now + margin }
        guard check <= now else { return check }
        let arrival = pacer.oldestArrival ?? now
        guard now > arrival + Self.longLag else { return arrival + margin }
        watchesLag = false
        console.hint(
            "the output is more than a minute behind its input; to keep up by dropping records, use --drop", on: "lag")
        return nil
    }
}
