import Records

/// The most that one delivery may carry.
package struct Demand: Equatable, Sendable {
    package var records: Int
    package var bytes: Int

    package init(records: Int = .max, bytes: Int = .max) {
        self.records = max(records, 0)
        self.bytes = max(bytes, 0)
    }

    /// Nothing fits this demand, so it is answered with an offer of the next record.
    package static let offer = Demand(records: 0)
    package static let one = Demand(records: 1)
    package static let unlimited = Demand()

    package func admits(_ offer: Offer) -> Bool {
        records > 0 && bytes >= offer.size
    }

    package func capped(by other: Demand) -> Demand {
        Demand(records: min(records, other.records), bytes: min(bytes, other.bytes))
    }

    /// What is left once `run` has been delivered.
    package func less(_ run: Run) -> Demand {
        Demand(records: records - run.count, bytes: bytes - run.size)
    }
}

/// What a subscriber may know of the next record before it takes it.
package struct Offer: Equatable, Sendable {
    package var position: Int
    package var size: Int
    /// When the record became ready to go.
    package var since: Duration

    package init(position: Int, size: Int, since: Duration) {
        self.position = position
        self.size = size
        self.since = since
    }
}
