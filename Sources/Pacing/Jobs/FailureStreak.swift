/// Counts the records that have failed in a row, for --halt-after.
///
/// A record that is refused, such as one that lacks a field, fails before the commands in front of it have ended.
/// Its failure is therefore kept with the latest job, and counted when that job's own outcome is known.
struct FailureStreak {
    private struct Refusals {
        var inAll = 0
        /// Those that no record of the job comes after.
        var atEnd = 0
    }

    private let limit: Int
    private var count = 0
    /// The length of the streak, once it has reached the limit.
    private(set) var lengthToHaltAt: Int?
    private var latestJob: Int?
    private var refusalsByJob: [Int: Refusals] = [:]

    /// - Parameter limit: How many failures in a row halt the run, or `nil` if none do.
    init(limit: Int?) {
        self.limit = limit ?? .max
    }

    /// Notes that the next record in the order of the input belongs to this job.
    mutating func noteRecord(of job: Int) {
        latestJob = job
        if !refusalsByJob.isEmpty { refusalsByJob[job]?.atEnd = 0 }
    }

    mutating func noteRefusal() {
        defer { checkLimit() }
        guard let latestJob else {
            count += 1
            return
        }
        refusalsByJob[latestJob, default: Refusals()].inAll += 1
        refusalsByJob[latestJob]?.atEnd += 1
    }

    mutating func noteSuccess(of job: Int) {
        count = forget(job).atEnd
    }

    mutating func noteFailure(of job: Int, records: Int) {
        count += records + forget(job).inAll
        checkLimit()
    }

    private mutating func checkLimit() {
        let length = max(count, latestJob.flatMap { refusalsByJob[$0]?.atEnd } ?? 0)
        if length >= limit { lengthToHaltAt = length }
    }

    private mutating func forget(_ job: Int) -> Refusals {
        if latestJob == job { latestJob = nil }
        return refusalsByJob.removeValue(forKey: job) ?? Refusals()
    }
}
