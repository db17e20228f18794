import Messages
import Platform
import Records

/// The files beside a state in which finished results wait. The results form one long sequence of bytes, which is cut
/// into segments so that the space of written results can be given back. Each segment is named after its first offset.
package final class ResultSpool {
    private struct Segment {
        let file: Descriptor
        /// How many results in the segment have yet to be written out.
        var users = 0
    }

    private static let smallestFullSegment = 8 << 20
    private static let readSize = 1 << 20

    package let directory: String
    private let prefix: String
    private var segments: [Int: Segment] = [:]
    /// The first offset of the segment that new results go into.
    private var newest: Int?
    private var end = 0
    /// The result that is being appended.
    private var unfinished: (start: Int, digest: Digest)?

    init(besideState path: String) {
        let files = HiddenFiles(ofState: path)
        directory = files.directory
        prefix = files.resultsPrefix
    }

    /// What has to be synced for the results to be on the disk.
    var files: [Descriptor] {
        guard !segments.isEmpty else { return [] }
        return segments.values.map(\.file) + [try? Descriptor(path: directory, .read)].compactMap { $0 }
    }

    // MARK: What an earlier run has left

    /// Opens the segments, and returns the first of `results` that is not in them as it was kept.
    func firstDamaged(among results: [KeptResult]) throws(SystemError) -> KeptResult? {
        guard !results.isEmpty else { return nil }
        for start in try startsOnDisk() {
            segments[start] = Segment(file: try Descriptor(path: path(of: start), .read))
        }
        for result in results {
            var digest = Digest()
            for start in stride(from: result.place.lowerBound, to: result.place.upperBound, by: Self.readSize) {
                let bytes = try peek(start..<min(start + Self.readSize, result.place.upperBound))
                guard !bytes.isEmpty else { return result }
                bytes.withUnsafeBytes { digest.add($0) }
            }
            guard digest.value == result.digest else { return result }
        }
        return nil
    }

    /// Goes on with `results`, and removes every segment that holds none of them.
    package func adopt(_ results: [KeptResult]) {
        for result in results { changeUsers(at: result.place.lowerBound, by: 1) }
        for start in (try? startsOnDisk()) ?? [] where segments[start]?.users ?? 0 == 0 { remove(start) }
        end = results.map(\.place.upperBound).max() ?? 0
    }

    // MARK: Keeping and reading

    /// Adds bytes to the result that the next call of `finish` returns.
    package func append(_ bytes: Bytes) throws(SystemError) {
        if unfinished == nil { try beginResult() }
        try newest.flatMap { segments[$0] }?.file.writeAll(bytes)
        unfinished?.digest.add(bytes)
        end += bytes.count
    }

    /// Returns `nil` for an empty result.
    package func finish(position: Int) -> KeptResult? {
        unfinished.take().map { KeptResult(place: $0.start..<end, position: position, digest: $0.digest.value) }
    }

    /// Forgets a result that could not be appended whole.
    package func abandon() {
        newest = nil
        if let start = unfinished.take()?.start { changeUsers(at: start, by: -1) }
    }

    package func read(_ place: Range<Int>) throws(SystemError) -> [UInt8] {
        let bytes = try peek(place)
        guard bytes.count == place.count else { throw .inputOutput }
        return bytes
    }

    /// Divides results into groups that lie side by side, and so can each be read and written at once.
    package func neighbours(among results: [KeptResult], upTo size: Int) -> [ArraySlice<KeptResult>] {
        var groups: [ArraySlice<KeptResult>] = []
        var first = 0
        for next in results.indices.dropFirst() {
            let place = results[next].place
            let isNeighbour =
                place.lowerBound == results[next - 1].place.upperBound && segments[place.lowerBound] == nil
            if isNeighbour, place.upperBound - results[first].place.lowerBound <= size { continue }
            groups.append(results[first..<next])
            first = next
        }
        return results.isEmpty ? [] : groups + [results[first...]]
    }

    /// Gives up a result that no state needs any more.
    package func release(_ result: KeptResult) {
        changeUsers(at: result.place.lowerBound, by: -1)
    }

    private func beginResult() throws(SystemError) {
        // Segments grow with the spool, so that a large spool does not use up the descriptors.
        let fullSize = max(Self.smallestFullSegment, (end - (segments.keys.min() ?? end)) / 4)
        if end - (newest ?? end - fullSize) >= fullSize {
            segments[end] = Segment(file: try Descriptor(path: path(of: end), .create(mode: 0o600)))
            newest = end
        }
        changeUsers(at: end, by: 1)
        unfinished = (end, Digest())
    }

    private func start(ofSegmentAt offset: Int) -> Int? { segments.keys.lazy.filter { $0 <= offset }.max() }

    private func peek(_ place: Range<Int>) throws(SystemError) -> [UInt8] {
        guard let start = start(ofSegmentAt: place.lowerBound), let file = segments[start]?.file else { return [] }
        return try file.peek(place.count, at: place.lowerBound - start)
    }

    private func changeUsers(at offset: Int, by change: Int) {
        guard let start = start(ofSegmentAt: offset) else { return }
        segments[start]?.users += change
        if segments[start]?.users == 0 { remove(start) }
    }

    private func remove(_ start: Int) {
        segments[start] = nil
        if newest == start { newest = nil }
        FileSystem.remove(path(of: start))
    }

    private func path(of start: Int) -> String { Path.join(directory, prefix + "\(start)") }

    private func startsOnDisk() throws(SystemError) -> [Int] {
        try FileSystem.names(in: directory).compactMap { name in
            guard name.hasPrefix(prefix), let start = Int(name.dropFirst(prefix.count)) else { return nil }
            return (0..<1 << 60).contains(start) ? start : nil
        }
    }
}
