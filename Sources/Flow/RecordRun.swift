/// One or more consecutive records that arrived together. Stages pass runs, so that speed costs nothing per record.
package protocol RecordRun: SendableMetatype {
    /// The number of records.
    var count: Int { get }
    /// The number of bytes.
    var size: Int { get }
    /// The number of bytes in the first record.
    var firstSize: Int { get }
    /// The place of the first record in the input, from 1.
    var position: Int { get }
    var arrival: Duration { get }

    /// Splits off as many leading records as fit both limits, which may be none or all.
    mutating func removeFirst(records: Int, bytes: Int) -> Self?
    /// Grows by `next` if that was split off this run's end, and says whether it did.
    mutating func rejoin(_ next: Self) -> Bool
    /// Lets go of storage that is much larger than the run.
    mutating func compact()
}

extension RecordRun {
    package var offer: Offer {
        Offer(position: position, size: firstSize, since: arrival)
    }

    package mutating func removeFirst(_ demand: Demand) -> Self? {
        removeFirst(records: demand.records, bytes: demand.bytes)
    }
}

extension Array where Element: RecordRun {
    package var recordCount: Int { reduce(0) { $0 + $1.count } }
    package var size: Int { reduce(0) { $0 + $1.size } }
}
