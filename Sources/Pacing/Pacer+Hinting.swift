/// Explains to a person at a terminal why the run looks hung.
extension Pacer {
    private static let longWait = Duration.seconds(10)
    private static let longLag = Duration.seconds(60)

    mutating func hint(atWaitOf contender: Contender, until time: Duration, at now: Duration) {
        guard time - now > Self.longWait, !hinted.contains("limit"),
            let limit = contender.lane.schedule.limit(delaying: contender.claim, until: time)
                ?? overall.limit(delaying: contender.claim, until: time)
        else { return }
        hinted.insert("limit")
        let option = plan.keyLimits.contains(limit) ? "--key-limit" : "--limit"
        steps.add(
            .hint(
                "\(option) \(limit.spelled) is used up; the next record waits \((time - now).rough),", topic: "limit",
                until: time))
    }

    mutating func hintAtLag(at now: Duration) {
        guard phase == .reading, !isInputFinite, plan.replay == nil, !plan.waitsToCollect, !steering.isPaused,
            !hinted.contains("lag"),
            let arrival = oldestArrival()
        else { return }
        guard now > arrival + Self.longLag else { return wake(at: arrival + Self.longLag + .milliseconds(1)) }
        hinted.insert("lag")
        steps.add(.hint("the output is more than a minute behind its input; --drop would keep it live", topic: "lag"))
    }

    /// That of the record that has waited longest, apart from one that waits for its time in a replay.
    mutating func oldestArrival() -> Duration? {
        buffer.lanes.oldest()?.queue.first.arrival ?? (intake.isEmpty || plan.replay != nil ? nil : intake.arrival)
    }

    mutating func hintAtGap(of wait: Duration) {
        guard wait > Self.longLag, let (before, last) = intake.times?.written, hinted.insert("gap").inserted else {
            return
        }
        let times = "from \(before.excerpt) to \(last.excerpt)"
        steps.add(
            .hint(
                "waiting \(wait.rough) for record \(intake.position), \(times); --max-gap caps such waits", topic: "gap"
            ))
    }
}
