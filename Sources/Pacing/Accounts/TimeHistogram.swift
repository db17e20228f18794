import Units

/// Lengths of time, in fixed memory: each doubling of the time has 32 buckets, so a quantile is within 2%.
package struct TimeHistogram {
    private static let precision = 5

    private var buckets: [Int] = []
    private var total = 0
    package private(set) var longest = Time.zero

    package mutating func add(_ length: Time, times count: Int) {
        let microseconds = max(length.nanoseconds, 0) / 1000
        let shift = max(Int.bitWidth - microseconds.leadingZeroBitCount - Self.precision - 1, 0)
        let index = shift << Self.precision + microseconds >> shift
        if index >= buckets.count { buckets += repeatElement(0, count: index + 1 - buckets.count) }
        buckets[index] += count
        total += count
        longest = max(longest, length)
    }

    /// The length that this share of all lengths does not exceed.
    package func quantile(_ share: Double) -> Time {
        var left = Int((Double(total) * share).rounded(.up))
        for (index, count) in buckets.enumerated() {
            left -= count
            guard left <= 0 else { continue }
            let shift = max(index >> Self.precision - 1, 0)
            return min(.microseconds((index - shift << Self.precision) << shift + (1 << shift) / 2), longest)
        }
        return .zero
    }
}
