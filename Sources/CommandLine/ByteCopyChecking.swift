import Input
import Messages
import Timing

/// Sets up -L. A copy is an ordinary stream in which each byte is a record, and each piece of the copy is a batch.
extension Arguments {
    /// The options that make sense without records.
    private static let optionsForBytes: [OptionName] = [
        .rateLimit, .ramp, .at, .limit, .burst, .linger, .waitAtMost, .plain, .share, .store, .stats, .statsFile,
        .progress, .control, .quiet, .dryRun,
    ]
    private static let largestPiece = 256 << 10

    mutating func checkByteCopy() throws(Failure) {
        if let other = [OptionName.interval, .rate].first(where: has) {
            throw .usage("-L (--rate-limit) and --\(other) both set the pace; leave one out")
        }
        let refused = Option.all.map(\.name).filter { has($0) && !Self.optionsForBytes.contains($0) }
        guard refused.isEmpty else {
            throw .usage(
                "-L (--rate-limit) copies bytes and has no records, so it cannot be used with "
                    + "\(refused.map { "--\($0)" }.listed()); to pace records by their size, give a pace such as 1MB/s")
        }
        if let limit = plan.rules.limits.first(where: { $0.measure != .bytes }) {
            throw .usage(
                "-L (--rate-limit) copies bytes, but --limit \(limit.spelled) counts \(limit.measure); "
                    + "write the limit in bytes, as in --limit 100MB/h")
        }
        plan.copiesBytes = true
        plan.batch = Cost(records: Self.largestPiece, bytes: Self.largestPiece)
        input.boundary = .sized(1)
        output.stamp = nil
    }
}
