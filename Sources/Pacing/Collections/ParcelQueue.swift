import Records
import Timing
import Units

/// A queue of parcels that keeps track of their total cost.
package struct ParcelQueue {
    private var parcels = Deque<Parcel>()
    /// How many parcels at the end have come since the last `compact`.
    private var uncompactedCount = 0
    package private(set) var total = Cost.nothing

    package init() {}

    package var isEmpty: Bool { count == 0 }
    package var count: Int { total.records }
    var parcelCount: Int { parcels.count }
    /// The queue must not be empty.
    package var first: Parcel {
        _read { yield parcels[0] }
        _modify { yield &parcels[0] }
    }

    func leadingParcels(_ count: Int) -> [Parcel] { (0..<min(count, parcels.count)).map { parcels[$0] } }

    package mutating func append(_ parcel: Parcel) {
        total += parcel.cost
        if !parcels.isEmpty, parcels[parcels.count - 1].rejoin(parcel) {
            uncompactedCount = max(uncompactedCount, 1)
        } else {
            parcels.append(parcel)
            uncompactedCount += 1
        }
    }

    mutating func prepend(_ parcel: Parcel) {
        total += parcel.cost
        parcels.prepend(parcel)
    }

    /// Removes as much of the first parcel as fits.
    mutating func removeParcel(within room: Cost) -> Parcel? {
        guard !isEmpty, let parcel = parcels[0].removeFirst(within: room) else { return nil }
        noteRemoval(of: parcel)
        return parcel
    }

    /// Removes the leading records that fit.
    package mutating func remove(within room: Cost) -> [Parcel] {
        var taken: [Parcel] = []
        var left = room
        while let parcel = removeParcel(within: left) {
            taken.append(parcel)
            left -= parcel.cost
        }
        return taken
    }

    /// The cost of the records that `remove(within:)` would remove.
    func cost(within room: Cost) -> Cost {
        var sum = Cost.nothing
        for index in 0..<parcels.count {
            var parcel = parcels[index]
            sum += parcel.removeFirst(within: room - sum)?.cost ?? .nothing
            guard parcel.count == 0 else { break }
        }
        return sum
    }

    /// Removes records from one end until the rest fit. One record fits whatever its size.
    mutating func trim(to room: Cost, fromFront: Bool) -> [Parcel] {
        var excess: [Parcel] = []
        while count > room.records || total.bytes > room.bytes && count > 1 {
            if fromFront {
                let over =
                    count > room.records
                    ? Cost(records: count - room.records) : Cost(records: count - 1, bytes: total.bytes - room.bytes)
                excess.append(removeParcel(within: over) ?? removeParcel(within: .oneRecord)!)
            } else if var last = parcels.popLast() {
                total -= last.cost
                let least = isEmpty ? Cost(records: min(room.records, 1), bytes: last.firstSize) : .nothing
                if let kept = last.removeFirst(within: (room - total).raised(to: least)) { append(kept) }
                excess.append(last)
            }
        }
        return fromFront ? excess : excess.reversed()
    }

    /// Copies newly added parcels, so that waiting records do not keep alive the large blocks that they were read into.
    mutating func compact() {
        for index in max(parcels.count - uncompactedCount, 0)..<parcels.count { parcels[index].compact() }
        uncompactedCount = 0
    }

    private mutating func noteRemoval(of parcel: borrowing Parcel) {
        total -= parcel.cost
        if parcels[0].count == 0 { _ = parcels.popFirst() }
    }
}

extension Parcel {
    var cost: Cost { Cost(records: count, bytes: size - Int(hiddenSize), units: units) }
    var firstCost: Cost { Cost(records: 1, bytes: firstSize - Int(hiddenSize), units: units) }
    var summary: (cost: Cost, position: Int, arrival: Time) { (firstCost, position, arrival) }

    package mutating func removeFirst(within room: Cost) -> Parcel? {
        guard count == 1 else { return removeFirst(records: room.records, bytes: room.bytes) }
        return cost.fits(in: room) ? removeFirst(records: 1, ofSize: size) : nil
    }
}

extension [Parcel] {
    package var recordCount: Int { reduce(0) { $0 + $1.count } }
    package var size: Int { reduce(0) { $0 + $1.size } }
    var cost: Cost { reduce(.nothing) { $0 + $1.cost } }

    /// Appends a parcel, merging it into the last parcel if the two belong together.
    package mutating func join(_ parcel: consuming Parcel) {
        if isEmpty {
            self = [parcel]
        } else if !self[count - 1].rejoin(parcel) {
            append(parcel)
        }
    }
}
