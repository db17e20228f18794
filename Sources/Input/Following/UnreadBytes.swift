import Platform
import Resuming

/// Measures how far a job is behind the files that it follows, without unpacking or changing anything.
package enum UnreadBytes {
    /// The bytes that no run has read yet, or `nil` if the job follows no file. Of a compressed rotation, only the bytes
    /// count that a run has seen in its plain form.
    package static func count(after progress: Progress) -> Int? {
        let directories = DirectoryCache()
        let counts = progress.bookmarks.filter { $0.key != "-" }.compactMap { name, bookmark in
            try? Rotations.examine(name, in: directories) { count(after: bookmark, among: $0) }
        }
        return counts.isEmpty ? nil : counts.reduce(0, +)
    }

    private static func count(after bookmark: Bookmark, among rotations: Rotations) -> Int {
        var unbegun = [rotations.current].compactMap { $0 }
        unbegun += rotations.named.filter { !$0.isCompressed && $0.status.modified > bookmark.since }
        var count = 0
        for spot in bookmark.spots {
            let candidates = [rotations.file(withNode: spot.node)].compactMap { $0 } + (spot.isAtStart ? [] : unbegun)
            let file = candidates.first { (try? $0.open(isText: true).bears(spot)) == true }
            count += max((file?.status.size ?? (spot.isLeft ? 0 : spot.size)) - spot.offset, 0)
            unbegun.removeAll { $0.node == file?.node }
        }
        // While the log itself is still being read, a later file beside it is only a backup.
        let isInLog = rotations.current != nil && !unbegun.contains { $0.node == rotations.current?.node }
        return count + (isInLog && bookmark.spots.count == 1 ? 0 : unbegun.reduce(0) { $0 + $1.status.size })
    }
}
