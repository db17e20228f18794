import Messages
import Platform
import Resuming

/// The files beside a followed name, among which those are that had the name while nobody was following it.
struct Rotations {
    struct Sibling {
        let path: String
        let status: FileStatus
        /// Orders the files that are named like it, the older first. Other files have none.
        let rank: Int?
        let isCompressed: Bool

        var age: (Int, Int) { (status.modified, rank ?? .min) }
    }

    private static let compressions = [".gz", ".xz", ".bz2", ".zst", ".zip", ".lz4", ".Z"]

    private let name: String
    private let isText: Bool
    /// The file that has the name, then those named like it, then the others; the latest first.
    let siblings: [Sibling]

    /// - Parameter others: Followed names, whose files are their own.
    init(of name: String, besides others: [String], isText: Bool) {
        (self.name, self.isText) = (name, isText)
        let own = Self.sibling(at: name, rank: .max)
        var seen = Set(
            others.compactMap { try? FileStatus(operand: $0).identity } + (own.map { [$0.status.identity] } ?? []))
        let found = (name == "-" ? [] : [name, Path.target(of: name)]).flatMap { path in
            ((try? FileSystem.names(in: Path.parent(of: path))) ?? []).compactMap {
                Self.sibling(
                    at: Path.join(Path.parent(of: path), $0), rank: Self.rank(of: $0, after: Path.lastName(of: path)))
            }
        }
        let sorted = found.sorted { ($0.rank == nil) == ($1.rank == nil) ? $0.age > $1.age : $1.rank == nil }
        siblings = (own.map { [$0] } ?? []) + sorted.filter { seen.insert($0.status.identity).inserted }
    }

    func open(_ sibling: Sibling) -> GrowingFile? {
        guard !sibling.isCompressed,
            let descriptor = sibling.path == "-" ? .standardInput : try? Descriptor(path: sibling.path, .read),
            let status = try? descriptor.status
        else { return nil }
        return GrowingFile(descriptor, status: status, isText: isText)
    }

    /// The files to go on with, in order and each at its place, and those that only late writes could make worth reading.
    func resume(from bookmark: Bookmark, console: any Messenger) -> (files: [GrowingFile], formers: [GrowingFile]) {
        var (files, formers, rest) = ([GrowingFile](), [GrowingFile](), siblings)
        var latestRank = Int.max
        for spot in bookmark.spots {
            guard let (index, file) = find(spot, among: rest), (try? file.skip(to: spot.offset)) != nil else {
                if !spot.isLeft {
                    console.warn(
                        "\(name): the file that was being read is gone or compressed; going on with the next")
                }
                continue
            }
            latestRank = rest.remove(at: index).rank ?? .max - 1
            if spot.isLeft, latestRank != .max { formers.append(file) } else { files.append(file) }
        }
        // The clock of files is coarse, so their names have to decide between those of one moment.
        let later = rest.filter { $0.rank != nil && $0.rank != .max && $0.age > (bookmark.since, latestRank) }
        for sibling in later.sorted(by: { $0.age < $1.age }) where latestRank != .max || files.isEmpty {
            if let file = open(sibling) {
                files.append(file)
            } else {
                console.warn(
                    "\(name): \(sibling.path) was rotated since, and is left out because it is compressed or cannot be read"
                )
            }
        }
        return (files, formers)
    }

    private func find(_ spot: Bookmark.Spot, among siblings: [Sibling]) -> (Int, GrowingFile)? {
        let isSameNode = { (index: Int) in siblings[index].status.identity.number == spot.node }
        // Any other file with these bytes and no more is most likely somebody's copy of the output.
        let likely = siblings.indices.filter {
            siblings[$0].status.size >= spot.tail.upperBound + (siblings[$0].rank == nil && !isSameNode($0) ? 1 : 0)
        }
        for index in likely.filter(isSameNode) + likely.filter({ !isSameNode($0) }) {
            if let file = open(siblings[index]), file.bears(spot) { return (index, file) }
        }
        return nil
    }

    private static func sibling(at path: String, rank: Int?) -> Sibling? {
        guard let status = try? FileStatus(operand: path), status.kind == .regular, !status.isStandardOutput else {
            return nil
        }
        return Sibling(
            path: path, status: status, rank: rank,
            isCompressed: rank != .max && compressions.contains(where: path.hasSuffix))
    }

    /// Takes `app.log.2`, `app.log-20260301`, `app.log.old` and `app.2.log` for rotations of `app.log`.
    private static func rank(of other: String, after name: String) -> Int? {
        let (name, other) = (
            name.systemBytes, other.dropLast(compressions.first(where: other.hasSuffix)?.count ?? 0).utf8.map { $0 }
        )
        let splits = [name.count, name.lastIndex(of: UInt8(ascii: "."))].compactMap { $0 }
        guard other.count > name.count,
            let split = splits.first(where: {
                other.starts(with: name[..<$0]) && other.reversed().starts(with: name[$0...].reversed())
            })
        else { return nil }
        let addition = other[split..<split + other.count - name.count]
        if addition.elementsEqual(".old".utf8) { return -1 }
        guard addition.first?.isOne(of: ".-_") == true, addition.allSatisfy({ $0.isDigit || $0.isOne(of: ".-_:T") }),
            let number = Int(String(decoding: addition.filter(\.isDigit).prefix(18), as: UTF8.self))
        else { return nil }
        // A count grows with age, and a date with youth.
        return number < 10_000 ? -number : number
    }
}

extension Progress {
    /// The bookmark of a name, also if an earlier run spelled its path another way.
    func bookmark(for name: String, among names: [String]) -> Bookmark? {
        if let bookmark = bookmarks[name] { return bookmark }
        let own = (try? Descriptor.ofRegularFile(at: name)).flatMap { file in
            (try? file.status).map { GrowingFile(file, status: $0, isText: false) }
        }
        let directory = { (path: String) in try? FileStatus(path: Path.parent(of: path)).identity }
        return bookmarks.first { other, bookmark in
            guard !names.contains(other), Path.lastName(of: other) == Path.lastName(of: name) else { return false }
            return directory(other) == directory(name) || bookmark.spots.contains { own?.bears($0) == true }
        }?.value
    }
}
