import Flow
import Messages
import Records
import Resuming

/// Reads again the records of followed files that an earlier run has left owed, wherever those files are now.
final class Recall {
    /// In how many files a stretch is looked for.
    private static let mostCandidates = 64

    private let state: JobState
    private let settings: InputSettings
    private let scheduler: any Scheduler
    private let console: any Messenger
    private var stretches: ArraySlice<Stretch>
    /// The file in which the last stretch was found.
    private var lastFile: GrowingFile?
    private var lost: [String: Int] = [:]

    init(_ state: JobState, settings: InputSettings, on scheduler: any Scheduler, console: any Messenger) {
        (self.state, self.settings, self.scheduler, self.console) = (state, settings, scheduler, console)
        stretches = state.earlier.stretches[...]
    }

    /// The owed records of the next stretch that can be found, or `nil` when there are no more.
    func next() -> [Run]? {
        while let stretch = stretches.popFirst() {
            if let runs = lastFile.flatMap({ read(stretch, from: $0) }) ?? search(for: stretch) {
                return runs.flatMap(state.earlier.unsettled)
            }
            lost[stretch.name, default: 0] += stretch.positions.count(where: state.earlier.owed.contains)
            state.settle(stretch.positions)
        }
        for (name, count) in exchange(&lost, with: [:]).sorted(by: <) {
            console.notice(
                "\(name): \(count.counting("owed record")) cannot be sent, because their file is gone or compressed")
        }
        return nil
    }

    private func search(for stretch: Stretch) -> [Run]? {
        let rotations = Rotations(of: stretch.name, besides: [], isText: settings.isText)
        for sibling in rotations.siblings.filter({ $0.status.size >= stretch.place.upperBound }).prefix(
            Self.mostCandidates)
        {
            guard let file = rotations.open(sibling), let runs = read(stretch, from: file) else { continue }
            lastFile = file
            return runs
        }
        return nil
    }

    private func read(_ stretch: Stretch, from file: GrowingFile) -> [Run]? {
        let reader = Reader(
            Excerpt(of: file, at: stretch.place), settings: settings, on: scheduler, console: SilentMessenger()
        ) {}
        var runs: [Run] = []
        try? reader.readRest { run, _ in
            var run = run.closed()
            (run.position, run.arrival) = (
                runs.last?.positions.upperBound ?? stretch.positions.lowerBound, scheduler.now
            )
            run.compact()
            runs.append(run)
            return true
        }
        return Stretch(of: runs, at: stretch.place, in: stretch.name) == stretch ? runs : nil
    }
}

/// A part of a file, as an input of its own.
private final class Excerpt: ByteSource {
    let name = ""
    let isFinite = true
    let hasNews = false
    let place = Place.inside
    let offset: Int? = nil
    var isWanted = false
    private let file: GrowingFile
    private var rest: Range<Int>

    init(of file: GrowingFile, at range: Range<Int>) {
        (self.file, rest) = (file, range)
    }

    func head() -> [UInt8]? { file.head() }

    func read(into space: UnsafeMutableRawBufferPointer) throws -> Reading {
        let count = try file.descriptor.peek(into: .init(rebasing: space.prefix(rest.count)), at: rest.lowerBound)
        rest = rest.dropFirst(count)
        return count == 0 ? .end : .bytes(count)
    }
}
