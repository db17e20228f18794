import Flow
import Messages
import Platform
import Records
import Resuming
import Rotation

/// Reads again the records that an earlier run has left owed: those of followed files, wherever the files are now, and
/// those from pipes, which are kept beside the state.
final class Recall {
    private typealias Finding = OwedRecords.Finding<[Parcel]>

    private let state: JobState
    private let settings: InputSettings
    private let follower: Follower
    private let scheduler: any Scheduler
    private let console: any Messenger
    private lazy var operandsByLastName = Dictionary(grouping: follower.names, by: Path.lastName)
    private var stretches: ArraySlice<Stretch>
    private var kept: KeptRecords
    /// The file in which the last stretch was found.
    private var lastFile: Content?
    private var missing: [Problem: Int] = [:]

    init(
        _ state: JobState, follower: Follower, settings: InputSettings, on scheduler: any Scheduler,
        console: any Messenger
    ) {
        self.state = state
        self.settings = settings
        self.follower = follower
        self.scheduler = scheduler
        self.console = console
        stretches = state.earlier.stretches[...]
        kept = KeptRecords(in: state, syntax: settings.syntax, console: console)
    }

    var isFinished: Bool { stretches.isEmpty && kept.isFinished }

    /// The owed records of the next stretch that can be found. It is `nil` while a file is being unpacked, and when there
    /// are no more. A stretch that cannot be found is reported. Its records are given up only if they are certainly gone.
    func next() -> [Parcel]? {
        while true {
            if let parcels = kept.take(before: stretches.first?.positions.lowerBound ?? .max, at: scheduler.now) {
                reportMissing()
                return parcels
            }
            guard let stretch = stretches.first else { break }
            let finding = find(stretch)
            if case .pending = finding { return nil }
            stretches.removeFirst()
            if case .found(let parcels) = finding {
                reportMissing()
                return parcels.flatMap { state.earlier.undone(in: $0) }
            }
            var reason = "and will not be tried again: the file is gone"
            if case .outOfReach(let obstacle) = finding {
                reason = "until a later run: \(obstacle)"
            } else {
                state.reading.giveUp(stretch.positions)
            }
            missing[Problem(name: stretch.name, reason: reason), default: 0] += stretch.positions.count(
                where: state.earlier.owed.contains)
        }
        reportMissing()
        return nil
    }

    private struct Problem: Hashable {
        let name: String
        let reason: String
    }

    private func reportMissing() {
        for (problem, count) in exchange(&missing, with: [:]).sorted(by: { $0.key.name < $1.key.name }) {
            console.report(
                Failure("\(problem.name): \(count.counting("record")) still to do cannot be sent \(problem.reason)"))
        }
    }

    private func find(_ stretch: Stretch) -> Finding {
        if let lastFile, let parcels = try? read(stretch, from: lastFile) { return .found(parcels) }
        // The file may have been moved or copied along with the job. A stretch's digest rules out a mistake.
        let namesakes = operandsByLastName[Path.lastName(of: stretch.name)]?.filter {
            Path.absolute($0) != stretch.name
        }
        var first: Finding?
        for name in [stretch.name] + (namesakes ?? []) {
            let owed = OwedRecords(
                under: name, endingAt: stretch.place.upperBound, modified: stretch.modified,
                beginning: stretch.beginning,
                bookmark: state.earlier.bookmarks[name])
            let finding = follower.find(owed) { content in
                let parcels = try? read(stretch, from: content)
                if parcels != nil { lastFile = content }
                return parcels
            }
            switch finding {
            case .found, .pending: return finding
            case .gone, .outOfReach: first = first ?? finding
            }
        }
        return first ?? .gone
    }

    private func read(_ stretch: Stretch, from content: Content) throws -> [Parcel]? {
        let excerpt = Excerpt(of: content.file, at: stretch.place, place: .inside, head: content.head)
        let operand = operandsByLastName[Path.lastName(of: stretch.name)]?.first { Path.absolute($0) == stretch.name }
        let reader = Reader(
            excerpt, of: operand ?? stretch.name, settings: settings, on: scheduler, console: SilentMessenger()
        ) {}
        var parcels: [Parcel] = []
        try reader.readRest { parcel, _ in
            var parcel = parcel.closed()
            parcel.position = parcels.last?.positions.upperBound ?? stretch.positions.lowerBound
            parcel.arrival = scheduler.now
            parcel.compact()
            parcels.append(parcel)
            return true
        }
        return Stretch(
            of: parcels, at: stretch.place, in: stretch.name, modified: stretch.modified, beginning: stretch.beginning)
            == stretch
            ? parcels : nil
    }
}
