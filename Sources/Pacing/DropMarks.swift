import Records
import Units

/// Tells the output of drops: in a note on the next release of their key, or in a line of their own.
struct DropMarks {
    private static let longestKeyInMark = 1024
    /// Behind a stalled reader marks must not pile up. Beyond this many, they are summed up without their keys.
    private static let mostLooseMarks = 1000

    /// How the user has asked for drops to be shown. Commands are told of drops even without that.
    private let style: DropStyle?
    private let hasKeys: Bool
    /// The lanes with untold drops, by the soonest that a mark may be due.
    private var due = LaneHeap<Lane, Time>(slot: LaneSlot.mark)
    /// The drops of keys that have no lane any more.
    private var loose = Deque<(key: [UInt8], drops: Int)>()
    /// The drops of keys that found no room.
    private var withoutKey = 0
    private var mostDropped = MostDroppedKeys()
    /// How the records end that the marks stand between.
    var syntax = Syntax.lines

    init(style: DropStyle?, hasKeys: Bool) {
        self.style = style
        self.hasKeys = hasKeys
    }

    /// The five keys that have lost most, if the user has asked for that.
    func mostDroppedKeys(counting lanes: @autoclosure () -> [Lane]) -> [(key: [UInt8], drops: Int)]? {
        guard hasKeys, style != nil else { return nil }
        var keys = mostDropped
        for lane in lanes() where lane.drops.untold > 0 { keys.add(lane.drops.untold, for: lane.key.bytes) }
        return keys.topFive
    }

    /// Takes note of the latest drops.
    mutating func collect(_ tally: Agenda.DropTally, forgotten: [ForgottenDrops], at now: Time) {
        if style != nil { for drops in forgotten { mostDropped.add(drops.count, for: drops.lane.key.bytes) } }
        guard style == .lines else { return }
        withoutKey += tally.withoutLane
        for lane in tally.lanes {
            due.remove(lane)
            due.insert(lane, priority: now)
        }
        for drops in forgotten {
            due.remove(drops.lane)
            if loose.count < Self.mostLooseMarks {
                loose.append((Array(drops.lane.key.bytes), drops.count))
            } else {
                withoutKey += drops.count
            }
        }
    }

    /// What the records of a lane's release are told. The lane's drops then count as told.
    mutating func takeNotes(from lane: Lane) -> Notes {
        var notes = Notes()
        guard style != .lines else { return notes }
        notes.key = hasKeys ? Array(lane.key.bytes) : nil
        notes.dropped = takeUntold(from: lane)
        return notes
    }

    /// The mark that has to come before a lane's next release: the lane's own, or that of the keys without room.
    mutating func takeMark(before lane: Lane, at now: Time) -> Release? {
        guard style == .lines else { return nil }
        guard lane.drops.untold > 0 else { return takeMarkWithoutKey(at: now) }
        due.remove(lane)
        return mark(takeUntold(from: lane), key: lane.key.bytes, at: now)
    }

    /// A mark that no release will bring, because its key's pace has passed with nothing to release.
    /// - Parameter opening: The soonest that any record could go, apart from its own lane's rules.
    mutating func takeIdleMark(opening: Time, at now: Time, wait: inout Wait) -> Release? {
        if let (key, drops) = loose.popFirst() { return mark(drops, key: key, at: now) }
        while let (filed, lane) = due.first {
            guard filed <= now else {
                if filed < .never { wait.wake(at: filed) }
                return nil
            }
            due.remove(lane)
            guard lane.drops.untold > 0 else { continue }
            let time = max(lane.opening, opening)
            if time <= now, lane.queue.isEmpty { return takeMark(before: lane, at: now) }
            // A lane that has records gets its mark with the first of them, or is filed again if they are dropped.
            due.insert(lane, priority: time > now ? time : .never)
        }
        return nil
    }

    /// Any mark that is left at the end of the run.
    mutating func takeFinalMark(at now: Time) -> Release? {
        if let (key, drops) = loose.popFirst() { return mark(drops, key: key, at: now) }
        if let mark = takeMarkWithoutKey(at: now) { return mark }
        while let (_, lane) = due.first {
            due.remove(lane)
            if lane.drops.untold > 0 { return takeMark(before: lane, at: now) }
        }
        return nil
    }

    private mutating func takeMarkWithoutKey(at now: Time) -> Release? {
        withoutKey > 0 ? mark(exchange(&withoutKey, with: 0), key: [], at: now) : nil
    }

    private mutating func takeUntold(from lane: Lane) -> Int {
        let drops = exchange(&lane.drops.untold, with: 0)
        if drops > 0, hasKeys, style != nil { mostDropped.add(drops, for: lane.key.bytes) }
        return drops
    }

    /// A mark belongs to no job, and takes no turn.
    private func mark(_ drops: Int, key: some Collection<UInt8>, at now: Time) -> Release {
        let name = key.isEmpty ? "" : ": " + String(systemBytes: key.prefix(Self.longestKeyInMark)).escaped
        var parcel = Parcel(copying: "[\(drops) dropped\(name)]".utf8 + syntax.delimiter, syntax: syntax)
        parcel.arrival = now
        return Release(number: 0, parcels: [parcel], start: now, attempt: 1, notes: Notes())
    }
}
