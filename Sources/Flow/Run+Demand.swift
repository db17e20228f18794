import Records

extension Run {
    package var offer: Offer {
        Offer(position: position, size: firstSize, since: arrival)
    }

    package mutating func removeFirst(_ demand: Demand) -> Run? {
        removeFirst(records: demand.records, bytes: demand.bytes)
    }
}

extension [Run] {
    package var recordCount: Int { reduce(0) { $0 + $1.count } }
    package var size: Int { reduce(0) { $0 + $1.size } }
}
