/// The marks of the files of a log that are not to be read, or not again. They tell old rotations from new ones,
/// whatever has happened to their names and times.
struct PastFiles {
    /// So many marks are kept. The files of older marks are known only by being older.
    private static let mostMarks = 16

    private var marks: [Int: Mark]
    private let since: Int?
    private let lastLook: Int

    init(_ bookmark: Bookmark) {
        marks = Dictionary(bookmark.past.map { ($0.node, $0) }) { $1 }
        (since, lastLook) = (bookmark.since, bookmark.lastLook)
    }

    /// The marks, oldest first.
    var all: [Mark] { marks.values.sorted { ($0.modified, $0.node) < ($1.modified, $1.node) } }

    func standing(of file: FileFacts) -> Evidence.Standing {
        if let mark = marks[file.id.node], mark.isIn(file, lastLook: lastLook) {
            return mark.standing == .left ? .taken : .passed
        }
        // A compressor may give a new file an earlier time than its last line has.
        return file.modified > since ?? .min || file.isCreated(after: lastLook) ? .unknown : .passed
    }

    mutating func note(_ mark: Mark) { marks[mark.node] = mark }

    /// Brings the marks up to date with their files, and returns those whose files are gone or have other content now.
    mutating func update(from files: Neighbourhood, contents: Contents) -> [Mark] {
        var vanished: [Mark] = []
        for mark in all {
            let original =
                mark.standing == .left
                ? files.original(of: mark, lastLook: lastLook) : files.namedOriginal(of: mark, lastLook: lastLook)
            if let file = original?.facts, Self.hasOldContent(file, of: mark, contents: contents) {
                if mark.standing != .left || mark.created == nil { note(mark.moved(to: file, as: mark.standing)) }
                continue
            }
            // A file may be there although it is not found: out of reach, or too young to have a proven name.
            let mayStillBeThere = original == nil && (files.problem != nil || mark.created ?? .min > lastLook)
            if !mayStillBeThere { marks[mark.node] = nil }
            vanished.append(mark)
        }
        return vanished
    }

    private static func hasOldContent(_ file: FileFacts, of mark: Mark, contents: Contents) -> Bool {
        if mark.isUnchanged(file) { return true }
        guard mark.knowsContent else {
            return mark.standing == .left || file.isNamedAsArchive && file.size == mark.size
        }
        // A copy that has grown was still being made.
        guard mark.standing != .backup else { return false }
        return (try? contents.raw(file).bears(mark)) != false
    }

    mutating func noteCopy(of mark: Mark, in file: FileFacts, isPacked: Bool) {
        // The inode may belong to another file by now.
        if marks[mark.node] == mark { marks[mark.node] = nil }
        note(isPacked ? Mark(.passed, on: file) : mark.moved(to: file, as: mark.standing))
    }

    /// The plain files that have been left, oldest first.
    func left(in files: Neighbourhood) -> [(mark: Mark, file: Neighbour)] {
        all.filter { $0.standing == .left }.compactMap { mark in
            files.original(of: mark, lastLook: lastLook).flatMap { $0.facts.isNamedAsArchive ? nil : (mark, $0) }
        }
    }

    /// Sets marks on rotations that are not to be read. The content of the latest plain ones is noted too, because they
    /// may yet be compressed.
    mutating func pass(_ rotations: [Neighbour], besideLog log: Content?, contents: Contents) {
        for (age, file) in rotations.map(\.facts).sorted(by: { $0.modified > $1.modified }).enumerated() {
            guard age < Self.mostMarks, !file.isNamedAsArchive, let content = try? contents.raw(file),
                let opened = try? GrowingFile(content, isText: contents.isText)
            else {
                note(Mark(.passed, on: file))
                continue
            }
            let isBackup = file.isCreated(
                after: content.beginning.isComplete ? log?.file.facts.created ?? .min : lastLook)
            note(opened.mark(isBackup && log?.begins(with: content) == true ? .backup : .passed))
        }
    }

    /// Drops the oldest marks of a bookmark, once there are twice as many as are needed.
    /// - Parameter unread: When the oldest rotation was written that is still to be read.
    static func trim(_ bookmark: inout Bookmark, before unread: @autoclosure () -> Int) {
        guard bookmark.past.count > 2 * mostMarks, let since = bookmark.since else { return }
        let times = bookmark.past.map(\.modified).sorted()
        let limit = min(unread() - 1, bookmark.lastLook)
        guard let newest = times.dropLast(mostMarks).last(where: { $0 < limit }) else { return }
        bookmark.past.removeAll { $0.modified <= newest }
        bookmark.since = max(since, newest + 1)
    }
}
