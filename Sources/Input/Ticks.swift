import Flow
import Records

/// Puts the records 1, 2, 3 and so on into a feed. Each tick is made only on demand, so that no tick waits in a queue.
package final class Ticks {
    private static let longestParcel = 4096

    private let feed: Feed
    private let syntax: Syntax
    private let scheduler: any Scheduler
    /// The ticks that an earlier run has left owed.
    private var owed: ArraySlice<Int>

    package init(into feed: Feed, syntax: Syntax, on scheduler: any Scheduler) {
        self.feed = feed
        self.syntax = syntax
        self.scheduler = scheduler
        owed = ArraySlice(feed.state.map { Array($0.earlier.owed.ranges.joined()) } ?? [])
        feed.onChange = make
    }

    private func make() {
        guard case .turn(let mostRecords, let mostBytes) = feed.wanted else { return }
        if let position = owed.popFirst() {
            var parcel = Parcel(copying: "\(position)".utf8 + syntax.delimiter, syntax: syntax)
            parcel.position = position
            parcel.arrival = scheduler.now
            return publish(parcel)
        }
        var bytes: [UInt8] = []
        var sizes: [Int] = []
        while sizes.count < min(mostRecords, Self.longestParcel) {
            let start = bytes.count
            bytes.append(decimal: feed.nextPosition + sizes.count)
            bytes += syntax.delimiter
            guard bytes.count <= mostBytes || sizes.isEmpty else { break }
            sizes.append(bytes.count - start)
        }
        publish(feed.number([Parcel(copying: bytes, recordSizes: sizes, syntax: syntax)], arrivedAt: scheduler.now)[0])
    }

    private func publish(_ parcel: Parcel) {
        feed.publish(feed.state?.earlier.undone(in: parcel) ?? [parcel])
    }
}
