import Flow
import Records

/// Puts 1, 2, 3 and so on into a feed. Each is made when it is asked for, so that none ever waits.
package final class Ticks {
    private static let longestRun = 4096

    private let feed: Feed
    private let syntax: Syntax
    private let scheduler: any Scheduler
    private var next = 1

    package init(into feed: Feed, syntax: Syntax, on scheduler: any Scheduler) {
        self.feed = feed
        self.syntax = syntax
        self.scheduler = scheduler
        feed.onChange = make
    }

    private func make() {
        guard let demand = feed.wanted else { return }
        var (bytes, sizes) = ([UInt8](), [Int]())
        while sizes.count < min(demand.records, Self.longestRun) {
            let start = bytes.count
            bytes.append(decimal: next + sizes.count)
            bytes += syntax.delimiter
            guard bytes.count <= demand.bytes || sizes.isEmpty else { break }
            sizes.append(bytes.count - start)
        }
        next += sizes.count
        feed.put([Run(copying: bytes, recordSizes: sizes, syntax: syntax)], arrivedAt: scheduler.now)
    }
}
