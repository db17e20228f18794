import Platform
import Records

/// How far the files behind a followed name have been read.
package struct Bookmark: Equatable {
    /// A place in one file, and what proves that a file is that one.
    package struct Spot: Equatable {
        /// Where the next record begins.
        package var offset: Int
        /// The last bytes that were read, and the digest of those and of the file's first.
        package var tail: Range<Int>
        package var digest: Int
        /// The inode, which tells a renamed file from another that has the same bytes.
        package var node: Int
        /// Whether the file had been read to its end, and left for its successor.
        package var isLeft: Bool

        /// Whether nothing of the file had been read, so that only the inode tells which file it is.
        package var isAtStart: Bool { tail.isEmpty }

        package init(offset: Int, tail: Range<Int>, digest: Int, node: Int, isLeft: Bool) {
            self.offset = offset
            self.tail = tail
            self.digest = digest
            self.node = node
            self.isLeft = isLeft
        }
    }

    /// Any other file of the name that was written later than this is unread.
    package var since: Int
    package var spots: [Spot]

    package init(since: Int, spots: [Spot]) {
        self.since = since
        self.spots = spots
    }

    /// The name under which the state knows a followed operand.
    package static func storedName(of operand: String) -> String { operand == "-" ? operand : Path.absolute(operand) }
}

/// The records that one read of a followed file brought. It is kept while any of them is owed.
package struct Stretch: Equatable {
    package let name: String
    package let positions: Range<Int>
    /// Where they lie in their file.
    package let place: Range<Int>
    package let digest: Int
}

extension Stretch {
    package init(of runs: [Run], at place: Range<Int>, in name: String) {
        var digest = Digest()
        for run in runs { digest.add(run) }
        let first = runs.first?.position ?? 0
        self.init(name: name, positions: first..<first + runs.recordCount, place: place, digest: digest.value)
    }
}
