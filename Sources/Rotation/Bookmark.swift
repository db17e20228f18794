/// A place in one file, with the evidence that is needed to recognise that file again.
package struct Mark: Equatable {
    /// How many of the first bytes of a file serve to recognise it.
    static let sizeOfBeginning = 1024

    /// What has become of the file. The numbers are those in a state file.
    package enum Standing: Int {
        /// The file is being read, or waits for its turn.
        case open = 0
        /// The file has been read to its end, and left for its successor. Lines that are added to it are still read.
        case left = 1
        /// The file is compressed and could not be unpacked, so later files have been read before it.
        case overdue = 2
        /// The file is not to be read under this name. It is older than the job, or another name has taken it over.
        case passed = 3
        /// The file is a copy, and its lines are also in another file of the log.
        case backup = 4
    }

    package var standing: Standing
    /// Where the next record begins.
    package var offset = 0
    /// The last bytes that are known. The range is empty if nothing is known of the content.
    package var tail = 0..<0
    /// The digest of the first KiB of the file and of the bytes in `tail`.
    package var digest = 0
    /// The digest of the first KiB of text, as far as it is known, or 0. It can be checked without unpacking the rest.
    package var beginning = 0
    package var node: Int
    /// When the file was created. With the inode, it tells a renamed file from another that has the same bytes.
    package var created: Int?
    /// The size of the file when it was last looked at. For a file that is still to be read, it is that of the content.
    package var size: Int
    package var modified: Int
    /// The last component of the file's path. Only an overdue mark has it, so that a restored file is recognised.
    package var fileName: String?

    package init(_ standing: Standing, node: Int, created: Int?, size: Int, modified: Int) {
        self.standing = standing
        self.node = node
        self.created = created
        self.size = size
        self.modified = modified
    }

    /// A mark that knows nothing of the content.
    init(_ standing: Standing, on file: FileFacts) {
        self.init(standing, node: file.id.node, created: file.created, size: file.size, modified: file.modified)
    }

    package var isUnfinished: Bool { standing == .open || standing == .overdue }
    var knowsContent: Bool { !tail.isEmpty }
    /// Whether so little is known of the content that an unrelated file may well have the same bytes.
    var isShort: Bool { tail.upperBound < Self.sizeOfBeginning }

    /// Whether this is the very file that the mark was set in. The inode alone does not tell, because a file system gives
    /// the inode of a removed file to the next new one.
    /// - Parameter lastLook: Serves for a mark that does not know when its file was created.
    func isIn(_ file: FileFacts, lastLook: Int) -> Bool {
        guard node == file.id.node, let born = file.created else { return node == file.id.node }
        return created.map { $0 == born } ?? (born <= lastLook)
    }

    func isUnchanged(_ file: FileFacts) -> Bool { file.size == size && file.modified == modified }

    /// The same mark for another file that has the same content, such as the compressed form.
    func moved(to file: FileFacts, as standing: Standing) -> Mark {
        var mark = Mark(standing, on: file)
        (mark.offset, mark.tail, mark.digest, mark.beginning) = (offset, tail, digest, beginning)
        return mark
    }
}

/// All that is remembered of a followed name from one look to the next.
package struct Bookmark: Equatable {
    /// The files that have lines to read, in order, and the file that has the name.
    package var marks: [Mark] = []
    /// The latest of the other files that belong to the log or are named like its rotations.
    package var past: [Mark] = []
    /// The rotations that were last written by this time need no mark to count as old. It is `nil` until the log's
    /// directory has been looked through.
    package var since: Int?
    /// A file that was created later than this may not have been there at the last look.
    package var lastLook: Int
    /// The patterns of the rotations that have been proven. See `RotationName.pattern`.
    package var patterns: [String] = []

    package init(since: Int?, lastLook: Int) {
        self.since = since
        self.lastLook = lastLook
    }
}

/// The moments by which a job that follows files tells new names from old ones.
package struct JobTimes: Equatable {
    package let began: Int
    /// A file that was created later than this may not have been there when the job last looked for new names.
    package var lastLook: Int

    package init(began: Int, lastLook: Int) {
        self.began = began
        self.lastLook = lastLook
    }
}
