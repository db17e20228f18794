import Records
import Units

/// Says when a line has to tell of a lane's drops, and writes that line.
struct DropMarks {
    private static let longestKeyInMark = 1024
    /// Behind a stalled reader marks must not pile up. Beyond this many, they are summed up without their keys.
    private static let mostLooseMarks = 1000

    /// How the user has asked for drops to be shown. Commands are told of drops even without that.
    let style: DropStyle?
    /// How the records end that the marks stand between.
    var syntax = Syntax.lines
    /// The keys that have lost most, as far as their drops have been told. It is `nil` unless the user wants to know.
    private(set) var mostDropped: MostFrequent?
    /// The lanes with untold drops, by the soonest that a mark may be due.
    private var due = Heap<Time>()
    /// The drops of keys that have no lane any more.
    private var loose = Deque<(key: [UInt8], drops: Int)>()
    /// The drops of keys that found no room.
    private var withoutKey = 0

    init(style: DropStyle?, hasKeys: Bool) {
        self.style = style
        mostDropped = hasKeys && style != nil ? MostFrequent() : nil
    }

    /// The soonest that a lane may need a mark, and that lane.
    var next: (priority: Time, member: LaneID)? { due.first }

    mutating func noteDrops(_ count: Int, in lane: LaneID?, at now: Time) {
        guard style == .lines else { return }
        if let lane { due.file(lane, under: now) } else { withoutKey += count }
    }

    mutating func noteTold(_ drops: Int, of lane: LaneID, key: Bytes) {
        due.remove(lane)
        if drops > 0 { mostDropped?.add(drops, for: key) }
    }

    mutating func noteForgotten(_ lane: LaneID, key: Bytes, untoldDrops drops: Int) {
        noteTold(drops, of: lane, key: key)
        guard style == .lines, drops > 0 else { return }
        if loose.count < Self.mostLooseMarks { loose.append((Array(key), drops)) } else { withoutKey += drops }
    }

    /// Finds a lane whose mark no release will bring, because its pace has passed with nothing to release.
    /// - Parameter opening: The soonest that any record could go, apart from its own lane's rules.
    mutating func idleLane(among lanes: borrowing Lanes, opening: Time, at now: Time) -> LaneID? {
        while let (filed, lane) = due.first, filed <= now {
            let time = max(lanes[lane].opening, opening)
            if time <= now, lanes[lane].queue.isEmpty { return lane }
            // A lane that has records gets its mark with the first of them, or is filed again if they are dropped.
            due.file(lane, under: time > now ? time : .never)
        }
        return nil
    }

    mutating func takeLooseMark(at now: Time) -> Release? {
        loose.popFirst().map { mark($0.drops, key: $0.key, at: now) }
    }

    mutating func takeMarkWithoutKey(at now: Time) -> Release? {
        withoutKey > 0 ? mark(exchange(&withoutKey, with: 0), key: [], at: now) : nil
    }

    /// A mark belongs to no errand, and takes no turn.
    func mark(_ drops: Int, key: some Collection<UInt8>, at now: Time) -> Release {
        let name = key.isEmpty ? "" : ": " + String(systemBytes: key.prefix(Self.longestKeyInMark)).escaped
        var parcel = Parcel(copying: "[\(drops) dropped\(name)]".utf8 + syntax.delimiter, syntax: syntax)
        parcel.arrival = now
        return Release(number: 0, parcels: [parcel], start: now, attempt: 1, notes: Notes())
    }
}
