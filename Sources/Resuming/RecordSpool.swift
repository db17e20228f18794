import Messages
import Platform
import Records

/// The files beside a state in which the records from a pipe wait. Each file holds a stretch of the input, so that the
/// room of records that are done can be given back.
package final class RecordSpool {
    package struct Segment {
        fileprivate let number: Int
        fileprivate var positions = PositionSet()
        fileprivate var size = 0

        package var firstPosition: Int { positions.first ?? .max }
    }

    private static let smallestFullSegment = 1 << 20

    private let directory: String
    private let prefix: String
    /// They are in the order of their records.
    package private(set) var segments: [Segment] = []
    /// The file of the last segment, while more records may go into it.
    private var openFile: Descriptor?
    private var nextNumber = 0
    private var unsynced: [Descriptor] = []

    init(besideState path: String) {
        let files = HiddenFiles(ofState: path)
        directory = files.directory
        prefix = files.recordsPrefix
    }

    /// The positions of all records in the spool.
    var positions: [Range<Int>] { segments.flatMap(\.positions.ranges) }

    /// Finds the segments that earlier runs have left.
    func load() throws(SystemError) {
        // A directory that may not be listed can still hold a state, but then has no segments that can be found.
        for name in (try? FileSystem.names(in: directory)) ?? [] where name.hasPrefix(prefix) {
            guard let number = Int(name.dropFirst(prefix.count)), (0..<1 << 60).contains(number) else { continue }
            var segment = Segment(number: number)
            let bytes = try bytes(of: segment)
            for group in RecordGroup.parse(bytes) { segment.positions.insert(group.positions) }
            segment.size = bytes.count
            segments.append(segment)
            nextNumber = max(nextNumber, number + 1)
        }
        segments.sort { ($0.firstPosition, $0.number) < ($1.firstPosition, $1.number) }
    }

    package func records(in segment: Segment, syntax: Syntax) throws(SystemError) -> [Parcel] {
        try RecordGroup.parse(bytes(of: segment)).map { $0.run(syntax: syntax) }
    }

    func append(_ parcels: [Parcel]) throws(SystemError) {
        // Segments grow with the spool, so that a large spool does not use up the descriptors before it is synced.
        let fullSize = max(Self.smallestFullSegment, segments.reduce(0) { $0 + $1.size } / 32)
        // After a failed write the end of the file is not known, so the file takes no more.
        var file = openFile.take()
        if file == nil || segments[segments.count - 1].size >= fullSize {
            let fresh = try makeSegment()
            segments.append(fresh.segment)
            file = fresh.file
        }
        if let file { try write(parcels, to: file, of: &segments[segments.count - 1]) }
        openFile = file
    }

    /// Drops the records that are done from the segments that `isWorthRewriting` chooses, and the segments that hold
    /// nothing else.
    /// - Returns: The files that are no longer needed. They may be removed once the state and the spool are on the disk.
    func tidy(
        by progress: JobProgress, sparing spared: Set<Int>, isWorthRewriting: (_ shareDone: Double, _ size: Int) -> Bool
    ) -> [String] {
        var obsolete: [String] = []
        for (index, segment) in segments.enumerated().reversed() where !spared.contains(segment.number) {
            let count = segment.positions.count
            let waiting = segment.positions.ranges.flatMap(progress.undone).reduce(0) { $0 + $1.count }
            if waiting == 0 {
                segments.remove(at: index)
            } else if waiting < count, isWorthRewriting(1 - Double(waiting) / Double(count), segment.size),
                let rest = try? rewrite(segment, by: progress)
            {
                segments[index] = rest
            } else {
                continue
            }
            if index >= segments.count - (waiting == 0 ? 0 : 1) { openFile = nil }
            obsolete.append(path(of: segment))
        }
        return obsolete
    }

    /// Forgets segments whatever they hold, and returns their files.
    func discard(_ numbers: Set<Int>) -> [String] {
        defer { segments.removeAll { numbers.contains($0.number) } }
        return segments.filter { numbers.contains($0.number) }.map(path)
    }

    var numbers: Set<Int> { Set(segments.map(\.number)) }

    /// What has to be synced for the records to be on the disk.
    func takeUnsyncedFiles() -> [Descriptor] {
        guard !unsynced.isEmpty else { return [] }
        return exchange(&unsynced, with: []) + [try? Descriptor(path: directory, .read)].compactMap { $0 }
    }

    private func rewrite(_ segment: Segment, by progress: JobProgress) throws(SystemError) -> Segment {
        // The sizes of the records are stored, so their syntax does not matter here.
        let parcels = try records(in: segment, syntax: .lines).flatMap(progress.undoneParts)
        var fresh = try makeSegment()
        do {
            try write(parcels, to: fresh.file, of: &fresh.segment)
        } catch {
            FileSystem.remove(path(of: fresh.segment))
            throw error
        }
        return fresh.segment
    }

    private func makeSegment() throws(SystemError) -> (segment: Segment, file: Descriptor) {
        let segment = Segment(number: nextNumber)
        nextNumber += 1
        return (segment, try Descriptor(path: path(of: segment), .create(mode: 0o600)))
    }

    private func write(_ parcels: [Parcel], to file: Descriptor, of segment: inout Segment) throws(SystemError) {
        var bytes: [UInt8] = []
        for parcel in parcels { RecordGroup.append(parcel, to: &bytes) }
        if !unsynced.contains(where: { $0 === file }) { unsynced.append(file) }
        try file.writeAll(bytes)
        for parcel in parcels { segment.positions.insert(parcel.positions) }
        segment.size += bytes.count
    }

    private func bytes(of segment: Segment) throws(SystemError) -> [UInt8] {
        let file = try Descriptor(path: path(of: segment), .read)
        return try file.peek(file.status.size, at: 0)
    }

    private func path(of segment: Segment) -> String { Path.join(directory, prefix + "\(segment.number)") }
}
