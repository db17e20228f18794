import Messages
import Pacing
import Platform
import Timing
import Units

/// The stages of --ramp and the entries of --at. It checks them, and puts them into a plan.
struct MovingPace {
    var stages: [Ramp.Stage] = []
    var entries: [Timetable.Entry] = []

    /// A timetable takes the place of the pace, so this comes before the pace is looked for.
    func setTimetable(in plan: inout Plan, firstOperand: String?) throws(Failure) {
        var entries = entries
        guard entries.count > 1 else {
            throw .usage(
                "--at needs at least two entries, because each holds until the next, as in: --at 08:00=1/s --at 18:00=off"
            )
        }
        guard Set(entries.map(\.time)).count == entries.count else {
            throw .usage("--at has two entries for the same time; leave one out")
        }
        if let word = firstOperand, (try? Pace(parsing: word)) != nil, (try? FileStatus(path: word)) == nil {
            throw .usage("--at takes the place of the pace; leave out \(word.quoted)")
        }
        guard let zone = Zone.local else { throw .usage("--at: \(Zone.complaintAboutTZ)") }
        // The only pace that can have been given is that of -L, which is a cap.
        let cap = plan.rules.pace.flatMap { $0 == .interval(.zero) ? nil : $0 }
        let paces = entries.compactMap(\.pace)
        try checkOneMeasure(of: paces, for: "--at", copiesBytes: plan.copiesBytes)
        for index in entries.indices {
            guard let cap, let pace = entries[index].pace, pace.quota.perSecond > cap.quota.perSecond else { continue }
            entries[index].pace = cap
        }
        guard !paces.isEmpty else { throw .usage("--at is off all day; give one entry a pace") }
        plan.rules.pace = entries.compactMap(\.pace).min { $0.quota.perSecond < $1.quota.perSecond }
        plan.timetable = Timetable(entries, in: zone)
    }

    func setRamp(in plan: inout Plan) throws(Failure) {
        guard let start = plan.rules.pace else {
            throw .usage("--ramp needs a pace to start from, as in: pace 10/s --ramp 1m=100/s")
        }
        let paces = [start] + stages.compactMap(\.pace)
        guard !paces.contains(.interval(.zero)) else {
            throw .usage(
                "--ramp: a pace of 0 means no limit, so no ramp can start or end there; "
                    + "to slow down to nothing, end with a stage such as 30s=off")
        }
        guard !stages.dropLast().contains(where: { $0.pace == nil }) else {
            throw .usage("--ramp: off ends the run, so only the last stage can be off")
        }
        try checkOneMeasure(of: paces, for: "--ramp", copiesBytes: plan.copiesBytes)
        plan.rules.ramp = Ramp(from: start, through: stages)
    }

    private func checkOneMeasure(of paces: [Pace], for option: String, copiesBytes: Bool) throws(Failure) {
        let counting = paces.filter { $0 != .interval(.zero) }
        if copiesBytes, let other = counting.first(where: { $0.quota.measure != .bytes }) {
            throw .usage(
                "-L (--rate-limit) copies bytes, but \(other.spelled) in \(option) counts \(other.quota.measure); "
                    + "write a rate in bytes, such as 100kB/s")
        }
        guard let first = counting.first, let other = counting.first(where: { $0.quota.measure != first.quota.measure })
        else { return }
        throw .usage(
            "\(option): \(first.spelled) counts \(first.quota.measure), but \(other.spelled) counts "
                + "\(other.quota.measure); write all the paces in the same way")
    }
}

extension Zone {
    static var complaintAboutTZ: String {
        "TZ is \((ThisProcess.variable("TZ") ?? "").quoted), but this machine knows no such time zone; "
            + "correct the name, or install the zone files"
    }
}
