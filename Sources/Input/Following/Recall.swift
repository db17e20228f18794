import Flow
import Messages
import Platform
import Records
import Resuming

/// Reads again the records that an earlier run has left owed: those of followed files, wherever the files are now, and
/// those from pipes, which are kept beside the state.
final class Recall {
    private enum Finding {
        case records([Parcel])
        case gone
        /// The records may still exist, but cannot be read now.
        case outOfReach(reason: String)
        case unpacking(Unpacking)
    }

    /// The greatest number of files with unrelated names that are searched for a stretch.
    private static let mostOtherFiles = 64

    private let state: JobState
    private let settings: InputSettings
    private let finder: RotationFinder
    private let scheduler: any Scheduler
    private let console: any Messenger
    private let operandsByLastName: [String: [String]]
    private var stretches: ArraySlice<Stretch>
    private var kept: KeptRecords
    /// The file in which the last stretch was found.
    private var lastFile: GrowingFile?
    /// The compressed files that have been searched since a stretch was last found. The last one may be under way.
    private var unpackings: [Unpacking] = []
    private var missing: [Problem: Int] = [:]
    private let onUnpacked: () -> Void

    /// - Parameter onUnpacked: Is called when `next` is worth calling again.
    init(
        _ state: JobState, operands: [String], settings: InputSettings, finder: RotationFinder,
        on scheduler: any Scheduler,
        console: any Messenger, onUnpacked: @escaping () -> Void
    ) {
        self.onUnpacked = onUnpacked
        self.state = state
        self.settings = settings
        self.finder = finder
        self.scheduler = scheduler
        self.console = console
        operandsByLastName = Dictionary(grouping: operands, by: Path.lastName)
        stretches = state.earlier.stretches[...]
        kept = KeptRecords(in: state, syntax: settings.syntax, console: console)
    }

    var isFinished: Bool { stretches.isEmpty && kept.isFinished }

    /// The owed records of the next stretch that can be found. It is `nil` while a file is being unpacked, and when there
    /// are no more. A stretch that cannot be found is reported. Its records are given up only if they are certainly gone.
    func next() -> [Parcel]? {
        guard unpackings.allSatisfy({ $0.result != nil }) else { return nil }
        while true {
            if let parcels = kept.take(before: stretches.first?.positions.lowerBound ?? .max, at: scheduler.now) {
                reportMissing()
                return parcels
            }
            guard let stretch = stretches.first else { break }
            let finding = find(stretch)
            if case .unpacking(let unpacking) = finding {
                unpackings.append(unpacking)
                unpacking.whenDone(onUnpacked)
                return nil
            }
            stretches.removeFirst()
            if case .records(let parcels) = finding {
                unpackings = []
                reportMissing()
                return parcels.flatMap(state.earlier.unsettled)
            }
            var reason = "and will not be tried again: the file is gone"
            if case .outOfReach(let obstacle) = finding {
                reason = "until a later run: \(obstacle)"
            } else {
                state.giveUp(stretch.positions)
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
        if let lastFile, let parcels = try? read(stretch, from: lastFile) { return .records(parcels) }
        let finding = find(stretch, beside: stretch.name)
        if case .records = finding { return finding }
        if case .unpacking = finding { return finding }
        // The file may have been moved or copied along with the job. A stretch's digest rules out a mistake.
        for operand in operandsByLastName[Path.lastName(of: stretch.name)] ?? []
        where Bookmark.storedName(of: operand) != stretch.name {
            switch find(stretch, beside: operand) {
            case .gone, .outOfReach: continue
            case let found: return found
            }
        }
        return finding
    }

    private func find(_ stretch: Stretch, beside name: String) -> Finding {
        do {
            return try Rotations.examine(name, in: finder.directories) { try find(stretch, among: $0, of: name) }
        } catch let wait as StillUnpacking {
            return .unpacking(wait.unpacking)
        } catch {
            return .outOfReach(reason: Failure(error).message)
        }
    }

    private func find(_ stretch: Stretch, among rotations: Rotations, of name: String) throws -> Finding {
        let renamed = (state.earlier.bookmarks[name]?.spots ?? []).map { rotations.file(withNode: $0.node) }
        let likely = ([rotations.current] + renamed).compactMap { $0 } + rotations.named
        func isLongEnough(_ file: Sibling) -> Bool {
            !file.isCompressed && file.status.size >= stretch.place.upperBound
        }
        let archives =
            stretch.modified > 0
            ? rotations.archives(writtenSince: stretch.modified) : rotations.named.filter(\.isCompressed)

        var obstacle = rotations.listingError.map { "the directory cannot be listed: \($0)" }
        func search(_ files: some Sequence<Sibling>, countsErrors: Bool) throws -> [Parcel]? {
            for sibling in files {
                do {
                    switch try sibling.open(isText: settings.isText).unpacked(by: finder.unpacker) {
                    case .success(let file):
                        guard let parcels = try read(stretch, from: file) else { continue }
                        lastFile = file
                        return parcels
                    case .failure(let failure):
                        let outlook = LossReport.outlook(forPacked: sibling.path)
                        obstacle = obstacle ?? "\(sibling.path) cannot be unpacked: \(failure.message); \(outlook)"
                    }
                } catch let error as SystemError {
                    guard countsErrors || error.isShortage else { continue }
                    obstacle = obstacle ?? "\(sibling.path) cannot be read: \(error)"
                }
            }
            return nil
        }
        let parcels =
            try search(likely.filter(isLongEnough), countsErrors: true)
            ?? search(archives, countsErrors: true)
            ?? search(rotations.others.lazy.filter(isLongEnough).prefix(Self.mostOtherFiles), countsErrors: false)
        if let parcels { return .records(parcels) }
        if rotations.current == nil, !Path.isAbsolute(name) {
            obstacle = obstacle ?? "the file is not here; run the job from the directory where it ran before"
        }
        return obstacle.map(Finding.outOfReach) ?? .gone
    }

    private func read(_ stretch: Stretch, from file: GrowingFile) throws -> [Parcel]? {
        let excerpt = Excerpt(of: file.descriptor, at: stretch.place, place: .inside, head: file.head())
        let operand = operandsByLastName[Path.lastName(of: stretch.name)]?.first {
            Bookmark.storedName(of: $0) == stretch.name
        }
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
        return Stretch(of: parcels, at: stretch.place, in: stretch.name, modified: stretch.modified) == stretch
            ? parcels : nil
    }
}
