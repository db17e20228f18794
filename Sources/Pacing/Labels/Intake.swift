import Messages
import Records
import Timing
import Units

/// The part of the first record's label that decides where the record goes. It is small, because it is passed on for
/// each record.
struct Front {
    let cost: Cost
    let text: Bytes
    let key: Bytes
    let isUnwanted: Bool
    let passes: Bool
}

/// Records that have been read, and have not yet gone or been given a place in the buffer.
struct Intake: ~Copyable {
    private static var nothing: Parcel { Parcel(copying: [], recordSizes: [], syntax: .lines) }

    private let labeller: Labeller
    /// Whether each record needs a label of its own. Otherwise a whole parcel shares one label, and is never taken apart.
    private let labelsEach: Bool
    /// The parcel that is being worked through. It is empty only if the whole intake is.
    private var current = Intake.nothing
    private var later = ParcelQueue()
    /// The first record's label, so that no record is labelled twice.
    private var label = Label()
    private var isLabelled = false
    /// How many records have been labelled, as long as none has had the key that was asked for.
    private var keyless: Int?
    private var texts = EarlyTexts()
    /// How many records have come since duplicates were last dropped.
    private var unseen = 0
    private(set) var times: LogTimes?
    /// When the first record counts as having arrived, if that is not when it was read.
    var dueArrival: Time?

    init(labeller: Labeller, times: LogTimes?, comparesTexts: Bool) {
        self.labeller = labeller
        self.times = times
        labelsEach = labeller.isNeeded || times != nil || comparesTexts
        keyless = labeller.key == nil ? nil : 0
    }

    var isEmpty: Bool { current.count == 0 }
    var total: Cost { current.cost + later.total }
    /// The first record's position and arrival.
    var position: Int { current.position }
    var arrival: Time { dueArrival ?? current.arrival }

    mutating func append(_ parcel: Parcel) {
        times?.sample(parcel)
        unseen += parcel.count
        if isEmpty { current = parcel } else { later.append(parcel) }
    }

    /// Chooses how times are read if the records so far show it, and throws if they never will.
    mutating func settleTimes(isAtEnd: Bool) throws(Failure) {
        try times?.settle(isAtEnd: isAtEnd)
    }

    mutating func noteFile(at position: Int) {
        times?.fileStarts.append(position)
    }

    /// When the first record is due in a replay, once it has been labelled.
    var offset: Time? { label.offset }

    /// Labels the first record, unless that has been done. The intake must not be empty.
    @inline(__always)
    mutating func labelFirst(agenda: inout Agenda) throws(Failure) -> Front {
        if !isLabelled { try labelAnew(agenda: &agenda) }
        return Front(
            cost: label.cost, text: label.text, key: label.key, isUnwanted: label.isUnwanted, passes: label.passes)
    }

    @inline(__always)
    private mutating func labelAnew(agenda: inout Agenda) throws(Failure) {
        let record = current.firstRecord
        labeller.label(record, &label)
        try times?.label(record, &label, in: current, before: later, agenda: &agenda)
        isLabelled = true
        if let count = keyless {
            keyless = label.hasKey ? nil : count + 1
            if keyless == 100 { reportMissingKey(agenda: &agenda) }
        }
    }

    /// Tells once that no record so far has had the key.
    mutating func reportMissingKey(agenda: inout Agenda) {
        guard let count = keyless, count > 0 else { return }
        keyless = nil
        agenda.add(.missingKey(records: count))
    }

    /// How many records share the first label.
    var labelledCount: Int { labelsEach ? 1 : current.count }

    /// Removes the records that share the first label, as far as they fit.
    mutating func take(within room: Cost) -> Parcel? {
        var parcel: Parcel?
        if labelsEach {
            guard label.cost.fits(in: room) else { return nil }
            parcel = current.removeFirst(records: 1, ofSize: label.size)
            parcel?.hiddenSize = Int16(label.hiddenSize)
            parcel?.units = label.cost.units
            if let due = dueArrival.take() { parcel?.arrival = due }
        } else {
            parcel = current.removeFirst(within: room)
        }
        isLabelled = false
        if isEmpty { moveOn() }
        return parcel
    }

    /// Does as `take`, appends the records to `parcels`, and returns their cost. A record that follows on from the last
    /// of `parcels` only makes that parcel longer.
    @inline(__always)
    mutating func move(within room: Cost, to parcels: inout [Parcel]) -> Cost? {
        if labelsEach, dueArrival == nil, !parcels.isEmpty, label.hiddenSize | label.cost.units == 0,
            label.cost.fits(in: room),
            parcels[parcels.count - 1].takeOver(recordOfSize: label.size, from: &current)
        {
            isLabelled = false
            if isEmpty { moveOn() }
            return label.cost
        }
        guard let parcel = take(within: room) else { return nil }
        parcels.join(parcel)
        return parcel.cost
    }

    mutating func drop(within room: Cost, from lane: Lane?, for cause: DropCause, agenda: inout Agenda) {
        agenda.drop(from: lane, for: cause) { move(within: room, to: &$0)?.records ?? 0 }
    }

    /// Removes records from one end until the rest fit.
    mutating func trim(to room: Cost, fromFront: Bool) -> [Parcel] {
        guard !isEmpty else { return [] }
        later.prepend(current)
        let excess = later.trim(to: room, fromFront: fromFront)
        moveOn()
        if isEmpty || fromFront && !excess.isEmpty {
            isLabelled = false
            dueArrival = nil
        }
        return excess
    }

    /// Drops the newcomers that equal a record before them, or one in the buffer.
    mutating func dropDuplicates(agenda: inout Agenda, besides waiting: Set<Text>, in lane: Lane?) {
        let seen = total.records - exchange(&unseen, with: 0)
        guard !isEmpty, seen < total.records else { return }
        _ = texts.insert(current.firstRecord, front: position)
        for var parcel in trim(to: Cost(records: max(seen, 1)), fromFront: false) {
            while let one = parcel.removeFirst(records: 1) {
                if !waiting.contains(Text(borrowing: one.firstRecord.text)),
                    texts.insert(one.firstRecord, front: position)
                {
                    later.append(one)
                } else {
                    agenda.drop(one, from: lane, for: .intended)
                }
            }
        }
    }

    /// Lets go of large blocks.
    mutating func compact() {
        later.compact()
    }

    private mutating func moveOn() {
        current = later.removeParcel(within: .unlimited) ?? Self.nothing
    }
}
