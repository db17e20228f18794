/// Counts the records that have failed in a row, for --halt-after.
///
/// A record that is rejected, such as one that lacks a field, fails before the commands in front of it have ended.
/// Its failure is therefore kept with the latest errand, and counted when that errand's own outcome is known.
struct FailureStreak {
    private struct Rejections {
        var inAll = 0
        /// Those that no record of the errand comes after.
        var atEnd = 0
    }

    private let limit: Int
    private var count = 0
    /// The length of the streak, once it has reached the limit.
    private(set) var lengthToHaltAt: Int?
    private var latestErrand: Int?
    private var rejectionsByErrand: [Int: Rejections] = [:]

    /// - Parameter limit: How many failures in a row halt the run, or `nil` if none do.
    init(limit: Int?) {
        self.limit = limit ?? .max
    }

    /// Notes that the next record in the order of the input belongs to this errand.
    mutating func noteRecord(of errand: Int) {
        latestErrand = errand
        if !rejectionsByErrand.isEmpty { rejectionsByErrand[errand]?.atEnd = 0 }
    }

    mutating func noteRejection() {
        defer { checkLimit() }
        guard let latestErrand else {
            count += 1
            return
        }
        rejectionsByErrand[latestErrand, default: Rejections()].inAll += 1
        rejectionsByErrand[latestErrand]?.atEnd += 1
    }

    mutating func noteSuccess(of errand: Int) {
        count = forget(errand).atEnd
    }

    mutating func noteFailure(of errand: Int, records: Int) {
        count += records + forget(errand).inAll
        checkLimit()
    }

    private mutating func checkLimit() {
        let length = max(count, latestErrand.flatMap { rejectionsByErrand[$0]?.atEnd } ?? 0)
        if length >= limit { lengthToHaltAt = length }
    }

    private mutating func forget(_ errand: Int) -> Rejections {
        if latestErrand == errand { latestErrand = nil }
        return rejectionsByErrand.removeValue(forKey: errand) ?? Rejections()
    }
}
