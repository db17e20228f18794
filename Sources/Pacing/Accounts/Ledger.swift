import Flow
import Messages
import Records
import Units

/// Accounts for every record that was read, and tells the user of drops and of steps back in time.
package final class Ledger: SettlementLog {
    package struct Counts: Equatable {
        package var read = 0
        package var released = 0
        package var dropped = 0
        package var failed = 0
        package var unsent = 0
        /// The records that were left out because they are done or are repeats. They do not count as read.
        package var skipped = 0

        package var waiting: Int { read - released - dropped - failed - unsent }
    }

    private let scheduler: any Scheduler
    package let console: any Messenger
    private var overflowed = 0
    private var aged = 0
    private var unitsReleased = 0.0
    private let tellsOfDrops: Bool
    private var dropNotice = RecurringNotice()
    /// It is `nil` once it has been given.
    private var hintAtDrop: String?
    private var stepsBack = 0
    private var hasAdvisedMerging = false
    private var stepNotice = RecurringNotice()
    package private(set) var firstRelease: (time: Time, count: Int)?

    package private(set) var counts = Counts()
    package private(set) var bytesRead = 0
    package private(set) var bytesReleased = 0
    package private(set) var bytesSkipped = 0
    private(set) var lastPosition = 0
    /// The bytes of all records that are no longer waiting.
    package private(set) var bytesSettled = 0
    package private(set) var waits = TimeHistogram()
    package private(set) var attempts = AttemptTally()
    /// Why records have failed, and how many for each reason.
    package private(set) var failures = MostFrequent()
    package private(set) var lastRelease = Time.zero
    package var onChange: (() -> Void)?
    package var onRead: ((Parcel) -> Void)?
    package var onSettle: ((Settlement) -> Void)?
    unowned var books: (any SettlementLog)?

    package init(
        on scheduler: any Scheduler, console: any Messenger, tellsOfDrops: Bool = true, hintAtDrop: String? = nil
    ) {
        self.tellsOfDrops = tellsOfDrops
        self.hintAtDrop = hintAtDrop
        self.scheduler = scheduler
        self.console = console
    }

    /// The time from the first release to the last or, if all went at once, that of the whole run.
    package var span: Time {
        firstRelease.flatMap { lastRelease > $0.time ? lastRelease - $0.time : nil } ?? scheduler.now
    }

    package var unitsPerRecord: Double { unitsReleased / Double(max(counts.released, 1)) }

    /// Records per second, measured over `span`.
    package var rate: Double {
        guard let first = firstRelease, counts.released > 1 else { return 0 }
        return Double(counts.released - (lastRelease > first.time ? first.count : 0)) / max(span.seconds, 1e-6)
    }

    package func read(_ parcel: Parcel) {
        counts.read += parcel.count
        bytesRead += parcel.size
        lastPosition = parcel.positions.upperBound - 1
        onRead?(parcel)
        onChange?()
    }

    package func skip(records: Int, bytes: Int) {
        counts.skipped += records
        bytesSkipped += bytes
        if records > 0 { onChange?() }
    }

    /// Accounts for records that never reached the pacer.
    package func leaveUnsent(_ parcels: [Parcel]) {
        if !parcels.isEmpty { enter(Settlement(parcels: parcels, fate: .unsent)) }
    }

    package func enter(_ settlement: Settlement) {
        let parcels = settlement.parcels
        let count = parcels.recordCount
        bytesSettled += parcels.size
        defer {
            books?.enter(settlement)
            onSettle?(settlement)
            onChange?()
        }
        switch settlement.fate {
        case .released:
            return release(parcels, at: settlement.release?.began ?? scheduler.now)
        case .dropped(let cause):
            counts.dropped += count
            if cause == .overflow { overflowed += count }
            if cause == .age { aged += count }
            if tellsOfDrops, cause == .overflow || cause == .age { noticeDrops(cause) }
            if cause == .sampling, let hint = hintAtDrop.take() { console.hint(hint, on: "drop") }
        case .failed(let failure):
            counts.failed += count
            if let (_, began, attempts) = settlement.release, attempts > 0 {
                for parcel in parcels { waits.add(began - parcel.arrival, times: parcel.count) }
            }
            failures.add(count, for: (settlement.briefReason ?? failure.message).escaped.utf8)
            let records =
                count == 1
                ? "record \(parcels[0].position)" : "the batch of \(count) from record \(parcels[0].position)"
            let tries = settlement.release.flatMap { $0.attempts > 1 ? " after \($0.attempts) attempts" : nil } ?? ""
            console.report(Failure("\(records) failed\(tries): \(failure.message)", status: failure.status))
        case .unsent:
            counts.unsent += count
        }
    }

    func noteAttempt(at start: Time) {
        attempts.noteStart(at: start)
        onChange?()
    }

    func note(_ outcome: Outcome, ofAttemptAt start: Time) {
        attempts.note(outcome, after: scheduler.now - start)
        onChange?()
    }

    func enter(_ step: StepBack) {
        stepsBack += 1
        let event = "record \(step.position): the time steps back by \(step.size.rough)"
        let occasion = stepNotice.occasion(at: scheduler.now)
        if step.opensFile, !exchange(&hasAdvisedMerging, with: true) {
            return console.notice(
                """
                \(event) in a later file; files are replayed one after another, \
                so merge them: sort -m FILE... | pace --replay
                """
            )
        }
        switch occasion {
        case .first: console.notice("\(event); the replay goes on from this record's time")
        case .again: console.notice("\(event); this has happened \(stepsBack) times so far")
        case nil: break
        }
    }

    package func noticeTotals() {
        if stepsBack > 1 { console.notice("the time stepped back \(stepsBack) times in all") }
        if overflowed + aged > 0 { console.notice("dropped \(drops) in all") }
    }

    private func release(_ parcels: [Parcel], at time: Time) {
        for parcel in parcels {
            counts.released += parcel.count
            bytesReleased += parcel.size
            unitsReleased += Double(parcel.units)
            waits.add(time - parcel.arrival, times: parcel.count)
        }
        lastRelease = max(lastRelease, time)
        if firstRelease == nil { firstRelease = (time, counts.released) }
    }

    private var drops: String {
        let causes =
            overflowed > 0 && aged > 0
            ? " (\(overflowed) because the buffer was full, \(aged) because of --max-age)" : ""
        return (overflowed + aged).counting("record") + causes
    }

    private func noticeDrops(_ cause: DropCause) {
        switch dropNotice.occasion(at: scheduler.now) {
        case .first:
            console.notice(
                "dropping records \(cause == .age ? "that waited longer than --max-age" : "because the buffer is full")"
            )
        case .again: console.notice("dropped \(drops) so far")
        case nil: break
        }
    }
}
