/// Counts the records that have failed in a row, for --halt-after.
///
/// A record that is refused, such as one that lacks a field, fails before the commands in front of it have ended.
/// Its failure is therefore kept with the latest errand, and counted when that errand's own outcome is known.
struct FailureStreak {
    private struct Refusals {
        var inAll = 0
        /// Those that no record of the errand comes after.
        var atEnd = 0
    }

    private let limit: Int
    private var count = 0
    /// The length of the streak, once it has reached the limit.
    private(set) var lengthToHaltAt: Int?
    private var latestErrand: Int?
    private var refusalsByErrand: [Int: Refusals] = [:]

    /// - Parameter limit: How many failures in a row halt the run, or `nil` if none do.
    init(limit: Int?) {
        self.limit = limit ?? .max
    }

    /// Notes that the next record in the order of the input belongs to this errand.
    mutating func noteRecord(of errand: Int) {
        latestErrand = errand
        if !refusalsByErrand.isEmpty { refusalsByErrand[errand]?.atEnd = 0 }
    }

    mutating func noteRefusal() {
        defer { checkLimit() }
        guard let latestErrand else {
            count += 1
            return
        }
        refusalsByErrand[latestErrand, default: Refusals()].inAll += 1
        refusalsByErrand[latestErrand]?.atEnd += 1
    }

    mutating func noteSuccess(of errand: Int) {
        count = forget(errand).atEnd
    }

    mutating func noteFailure(of errand: Int, records: Int) {
        count += records + forget(errand).inAll
        checkLimit()
    }

    private mutating func checkLimit() {
        let length = max(count, latestErrand.flatMap { refusalsByErrand[$0]?.atEnd } ?? 0)
        if length >= limit { lengthToHaltAt = length }
    }

    private mutating func forget(_ errand: Int) -> Refusals {
        if latestErrand == errand { latestErrand = nil }
        return refusalsByErrand.removeValue(forKey: errand) ?? Refusals()
    }
}
