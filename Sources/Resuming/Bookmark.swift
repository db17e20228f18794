import Messages
import Platform
import Records

/// How far the files behind a followed name have been read.
package struct Bookmark: Equatable {
    /// A place in one file, with the evidence needed to recognise that file again.
    package struct Spot: Equatable {
        /// Where the next record begins.
        package var offset: Int
        /// The range of the last bytes that were read.
        package var tail: Range<Int>
        /// The digest of the bytes in `tail` and of the first bytes of the file.
        package var digest: Int
        /// The inode, which tells a renamed file from another that has the same bytes.
        package var node: Int
        package var standing: Standing
        /// The size of the file when it was last looked at.
        package var size: Int
        /// When the file had last been written. Compressing a file usually keeps this time, but not the inode.
        package var modified: Int
        /// The last component of the file's path. Only an overdue spot has it, so that a restored file is recognised.
        package var fileName: String?

        /// Whether nothing of the file had been read, so that its content cannot tell which file it is.
        package var isAtStart: Bool { tail.isEmpty }
        package var isLeft: Bool { standing == .left }

        package init(
            offset: Int, tail: Range<Int>, digest: Int, node: Int, standing: Standing, size: Int, modified: Int
        ) {
            self.offset = offset
            self.tail = tail
            self.digest = digest
            self.node = node
            self.standing = standing
            self.size = size
            self.modified = modified
        }
    }

    /// What has become of the file that a spot lies in.
    package enum Standing: Int {
        case open = 0
        /// The file has been read to its end, and left for its successor.
        case left = 1
        /// The file is compressed and could not be unpacked, so later files have been read before it.
        case overdue = 2
    }

    /// A modification time. A file behind the name that has no spot and was written later than this is unread.
    package var since: Int
    package var spots: [Spot]
    /// When the name was last followed, if that was before the state was last written.
    package var lastRun: Int?

    package init(since: Int, spots: [Spot]) {
        self.since = since
        self.spots = spots
    }

    /// The name under which the state knows a followed operand.
    package static func storedName(of operand: String) -> String { operand == "-" ? operand : Path.absolute(operand) }
}

/// The moments by which a job that follows files tells new files from old ones, in nanoseconds since 1970.
package struct JobTimes: Equatable {
    package let began: Int
    /// When the youngest compressed file that the job has seen was created.
    package var latestArchive: Int

    package init(began: Int, latestArchive: Int) {
        self.began = began
        self.latestArchive = latestArchive
    }
}

/// The records that came from one read of a followed file. A stretch is kept while any of its records is owed.
package struct Stretch: Equatable {
    package let name: String
    package let positions: Range<Int>
    /// The range of bytes that the records occupy in their file.
    package let place: Range<Int>
    package let digest: Int
    /// When the file had last been written as the records were read, or 0 if that is not known.
    package let modified: Int
}

extension Stretch {
    package init(of parcels: [Parcel], at place: Range<Int>, in name: String, modified: Int) {
        var digest = Digest()
        for parcel in parcels { digest.add(parcel) }
        let first = parcels.first?.position ?? 0
        self.init(
            name: name, positions: first..<first + parcels.recordCount, place: place, digest: digest.value,
            modified: modified)
    }
}
