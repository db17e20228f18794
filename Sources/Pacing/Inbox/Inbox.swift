import Messages
import Records
import Timing
import Units

/// The records that have been read, and have not yet gone or been given a place in the buffer. The first of them is
/// labelled here. In a replay a record also stays here until it is due.
struct Inbox: ~Copyable {
    private static var nothing: Parcel { Parcel(copying: [], recordSizes: [], syntax: .lines) }

    private let labeller: Labeller
    /// Whether each record needs a label of its own. Otherwise a whole parcel shares one label, and is never taken apart.
    private let labelsEach: Bool
    /// The parcel that is being worked through. It is empty only if the whole inbox is.
    private var current = Inbox.nothing
    private var later = ParcelQueue()
    /// The first record's label, so that no record is labelled twice.
    private(set) var label = Label()
    private var isLabelled = false
    /// It is `nil` once there is nothing left to look for.
    private var firstLook: FirstLook?
    private var texts = EarlyTexts()
    /// How many records have come since duplicates were last dropped.
    private var unseen = 0
    private(set) var times: LogTimes?
    /// When the first record counts as having arrived, if that is not when it was read.
    private var dueArrival: Time?
    var clock = ReplayClock()
    /// Whether a replayed record counts as arriving at its due time. Otherwise it takes room in the buffer, and can
    /// overflow, from the moment it is read.
    private let arrivesWhenDue: Bool
    let isReplay: Bool
    /// What the first record waits for, as of the last call of `takeUpFirst`.
    private(set) var wait = WakeUpPlan()
    /// What the labels have shown that the user has to be told.
    private var remarks = Deque<Step>()

    init(labeller: Labeller, times: LogTimes? = nil, arrivesWhenDue: Bool = false, comparesTexts: Bool = false) {
        self.labeller = labeller
        self.times = times
        self.arrivesWhenDue = arrivesWhenDue
        isReplay = times != nil
        labelsEach = labeller.isNeeded || times != nil || comparesTexts
        firstLook = labeller.firstLook
        firstLook?.lacksKey = labeller.key != nil
    }

    /// Whether records that are not due yet take room in the buffer.
    var holdsEarlyRecords: Bool { isReplay && !arrivesWhenDue }
    /// When the latest record was due that has left the inbox, if such a record counts as having arrived earlier.
    var dueOfLatestEarlyRecord: Time { arrivesWhenDue ? .zero : clock.lastPassage }
    var hasRemarks: Bool { !remarks.isEmpty }

    mutating func takeRemark() -> Step? { remarks.popFirst() }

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
    mutating func chooseTimeFormat(isAtEnd: Bool) throws(Failure) {
        try times?.chooseFormat(isAtEnd: isAtEnd)
    }

    mutating func noteFile(at position: Int) {
        times?.fileStarts.append(position)
    }

    /// Labels the first record, and returns whether there is one that has arrived.
    /// - Parameter isWayClear: Whether no earlier record waits, or the record could join the release being drafted.
    @inline(__always)
    mutating func takeUpFirst(isWayClear: Bool, in moment: Moment) throws(Failure) -> Bool {
        if isReplay { wait = WakeUpPlan() }
        guard !isEmpty else { return false }
        if isReplay, times?.hasFormat == false, arrival + LogTimes.sampleWait > moment.now {
            wait.wake(at: arrival + LogTimes.sampleWait)
            return false
        }
        if !isLabelled { try labelFirst() }
        guard isReplay, let offset = label.offset, dueArrival == nil, position > moment.orders.skippedPosition else {
            return true
        }

        // While nothing can go the replay stands still, or records would pile up and then leave together.
        let mayOvertake = arrivesWhenDue && !moment.orders.isStepping
        guard moment.hasFreeSlot, isWayClear || mayOvertake, moment.orders.allowsRecord(at: position) else {
            return false
        }
        switch clock.letThrough(offset: offset, isHurried: moment.orders.hurries(position), at: moment.now) {
        case .notBefore(let due):
            wait.wake(at: due)
            wait.expectRelease(at: due, because: .replay(position: position))
            return false
        case .through(let time):
            if arrivesWhenDue { dueArrival = time }
            return true
        }
    }

    @inline(__always)
    private mutating func labelFirst() throws(Failure) {
        let record = current.firstRecord
        labeller.label(record, &label)
        if firstLook != nil { takeFirstLook(at: record) }
        if isReplay {
            try times?.label(
                record, &label, upcoming: { [current] + later.leadingParcels(Replay.longestDetour) },
                remark: { remarks.append($0) })
        }
        isLabelled = true
    }

    private mutating func takeFirstLook(at record: Record) {
        for advice in firstLook?.look(at: record, hasKey: label.hasKey) ?? [] { remarks.append(Step(advice)) }
        if firstLook?.isOver == true { firstLook = nil }
    }

    /// Tells what an input has shown that has ended within its first records.
    mutating func concludeFirstLook() {
        for advice in firstLook?.conclude() ?? [] { remarks.append(Step(advice)) }
        firstLook = nil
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

    /// Removes the newcomers that equal a record before them, or one in the buffer.
    mutating func removeDuplicates(besides waiting: Set<Text>) -> [Parcel] {
        let seen = total.records - exchange(&unseen, with: 0)
        guard !isEmpty, seen < total.records else { return [] }
        var duplicates: [Parcel] = []
        _ = texts.insert(current.firstRecord, front: position)
        for var parcel in trim(to: Cost(records: max(seen, 1)), fromFront: false) {
            while let one = parcel.removeFirst(records: 1) {
                if !waiting.contains(Text(borrowing: one.firstRecord.text)),
                    texts.insert(one.firstRecord, front: position)
                {
                    later.append(one)
                } else {
                    duplicates.join(one)
                }
            }
        }
        return duplicates
    }

    /// Lets go of large blocks.
    mutating func compact() {
        later.compact()
    }

    private mutating func moveOn() {
        current = later.removeParcel(within: .unlimited) ?? Self.nothing
    }
}
