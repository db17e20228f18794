import Records
import Timing

/// What has not been told yet of the drops.
struct UntoldDrops {
    /// The lanes that have some, by when a mark may be due. The time is corrected when a lane comes to the top.
    var lanes = LaneHeap<Duration>(for: .mark)
    /// Those of keys that have no lane any more.
    var loose = Deque<(key: [UInt8], drops: Int)>()
    var losers = MostDroppedKeys()
    /// How the records end that the marks stand between.
    var syntax = Syntax.lines
}

/// Tells of drops: with the next release of their key, or in a mark of their own.
extension Pacer {
    private static let longestKeyInMark = 1024
    private static let never = Duration.zero - .distantPast

    /// What the records of a release are to be told. Their lane's drops then count as told.
    mutating func takeNotes(from lane: Lane) -> Notes {
        var notes = Notes()
        if plan.tellsDrops, plan.dropMarks != .lines {
            (notes.key, notes.dropped) = (key(of: lane), takeUntold(from: lane))
        }
        return notes
    }

    /// Writes a lane's mark, or else that of the keys that found no room, and says whether there was one.
    mutating func mark(_ lane: Lane, at now: Duration) -> Bool {
        guard plan.dropMarks == .lines, lane.untold + steps.dropsWithoutLane > 0 else { return false }
        if lane.untold > 0 {
            untold.lanes.remove(lane)
            mark(takeUntold(from: lane), key: lane.key.bytes, at: now)
        } else {
            mark(exchange(&steps.dropsWithoutLane, with: 0), key: [], at: now)
        }
        return true
    }

    /// Writes one mark that no record will bring: its key's pace has passed, or the run is ending. Says whether it has.
    mutating func markIdleLane(at now: Duration, isEnding: Bool) -> Bool {
        guard plan.tellsDrops else { return false }
        collectDrops(at: now)
        guard plan.dropMarks == .lines, condition == .ready, isEnding || !steering.isPaused else { return false }
        if let (key, drops) = untold.loose.popFirst() {
            mark(drops, key: key, at: now)
            return true
        }
        while let (filed, lane) = untold.lanes.first {
            let time = max(
                lane.opening, overall.earliest(for: Claim(.least, since: .distantPast)), store?.expected ?? now)
            guard isEnding || filed <= now else {
                if filed < Self.never { wake(at: filed) }
                break
            }
            untold.lanes.remove(lane)
            if lane.untold > 0, isEnding || time <= now && lane.queue.isEmpty, mark(lane, at: now) { return true }
            // One that has records is told with the first of them, unless those are dropped too.
            if lane.untold > 0 { untold.lanes.insert(lane, priority: time > now ? time : Self.never) }
        }
        return false
    }

    /// The five keys that have lost most, if that is asked for.
    package var mostDroppedKeys: [(key: [UInt8], drops: Int)]? {
        guard plan.hasKeys, plan.dropMarks != nil else { return nil }
        var losers = untold.losers
        for lane in buffer.lanes.all where lane.untold > 0 { losers.add(lane.untold, for: lane.key.bytes) }
        return losers.topFive
    }

    private mutating func collectDrops(at now: Duration) {
        let isWritten = plan.dropMarks == .lines
        for lane in exchange(&steps.losers, with: []) {
            lane.hasFreshDrops = false
            untold.lanes.remove(lane)
            if isWritten { untold.lanes.insert(lane, priority: now) }
        }
        for (key, drops) in exchange(&buffer.lanes.forgotten, with: []) where plan.dropMarks != nil {
            untold.losers.add(drops, for: key)
            // Behind a stalled reader the marks must not pile up, so the later ones go without their keys.
            if untold.loose.count >= 1000 {
                steps.dropsWithoutLane += drops
            } else if isWritten {
                untold.loose.append((key, drops))
            }
        }
        if isWritten, steps.dropsWithoutLane > 0, !isOpen {
            untold.loose.append(([], exchange(&steps.dropsWithoutLane, with: 0)))
        }
    }

    private mutating func takeUntold(from lane: Lane) -> Int {
        let drops = exchange(&lane.untold, with: 0)
        guard drops > 0, plan.hasKeys else { return drops }
        if plan.dropMarks != nil { untold.losers.add(drops, for: lane.key.bytes) }
        if lane.place == .spent { buffer.lanes.file(lane) }
        return drops
    }

    /// A mark belongs to no job, and takes no turn.
    private mutating func mark(_ drops: Int, key: some Collection<UInt8>, at now: Duration) {
        let name = key.isEmpty ? "" : ": " + String(systemBytes: key.prefix(Self.longestKeyInMark)).escaped
        var run = Run(copying: "[\(drops) dropped\(name)]".utf8 + untold.syntax.delimiter, syntax: untold.syntax)
        run.arrival = now
        steps.add(.mark(Release(number: 0, runs: [run], start: now, attempt: 1, notes: Notes())))
    }
}
