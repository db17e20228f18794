import Platform
import Resuming

/// A regular file in the directory of a followed name.
struct Sibling {
    let path: String
    let status: FileStatus
    /// When the file was created, if its file system tells.
    let created: Int?
    /// The file's name, parsed as a rotation of the followed name, or `nil` if it is not known as a rotation.
    let rotation: RotationName?

    init?(path: String, rotation: RotationName? = nil) {
        guard let status = try? FileStatus(operand: path), status.kind == .regular, !status.isStandardOutput else {
            return nil
        }
        self.path = path
        self.status = status
        self.rotation = rotation
        created = path == "-" ? nil : FileSystem.creationTime(of: path)
    }

    var node: Int { status.identity.number }
    var compression: Compression? { rotation == nil ? nil : Compression(ofFile: path) }
    var isCompressed: Bool { compression != nil }

    /// The times at which the content may last have been written. Compressing a file keeps its time, but bzip2 keeps
    /// only the whole seconds.
    var possibleTimes: ClosedRange<Int> {
        let second = 1_000_000_000
        let isRounded = isCompressed && status.modified.isMultiple(of: second)
        return status.modified...status.modified + (isRounded ? second - 1 : 0)
    }

    /// Whether this file was compressed after `time`, and has been given an earlier time.
    func isBackdated(from time: Int) -> Bool {
        isCompressed && possibleTimes.upperBound < time && created ?? .min >= time
    }

    /// Whether this file is still being compressed, or its plain form has been kept. In both cases the plain form counts.
    var hasPlainForm: Bool {
        guard isCompressed, let plain = try? FileStatus(path: Compression.plainName(of: path)) else { return false }
        // A finished file has been given the time of its plain form, so a plain file of another time is only a leftover.
        let hasTimeOfItsOwn = status.modified >= created ?? .min
        return possibleTimes.contains(plain.modified) || isBackdated(from: plain.modified)
            || hasTimeOfItsOwn && plain.modified < status.modified
    }

    /// A sort key that is greater for a later file. File times are coarse, so the rank of the name decides between
    /// files that have equal times.
    var recency: (Int, Int) { (status.modified, rotation?.rank ?? .min) }

    /// A gzip file ends with the size of its content, modulo 2^32 (RFC 1952).
    var sizeBeforeGzip: UInt32? {
        guard path.hasSuffix(".gz"), status.size >= 4,
            let bytes = try? Descriptor(path: path, .read).peek(4, at: status.size - 4)
        else { return nil }
        return bytes.reversed().reduce(0) { $0 << 8 | UInt32($1) }
    }

    /// Whether this is the very file that a spot was in. The inode alone does not tell, because a file system gives the
    /// inode of a removed file to the next new one.
    /// - Parameter isRelated: Whether the file has the name of the spot's log, or that of a rotation.
    func isOriginal(of spot: Bookmark.Spot, lastRun: Int, isRelated: Bool) -> Bool {
        guard node == spot.node, case let created = created ?? .min, created <= lastRun else { return false }
        // A compressed file can be unpacked only if it is known as a rotation.
        guard isRelated || Compression(ofFile: path) == nil else { return false }
        if created <= spot.modified || possibleTimes.contains(spot.modified) { return true }
        // A file can be younger than its time if the time has been set, or the file has been repaired.
        return isRelated && (spot.standing == .overdue || spot.standing == .open && !isCompressed)
    }

    /// A compressed file is opened as it is, and has to be unpacked before it is read.
    func open(isText: Bool) throws(SystemError) -> GrowingFile {
        let descriptor = path == "-" ? .standardInput : try Descriptor(path: path, .read)
        return GrowingFile(descriptor, status: try descriptor.status, origin: self, isText: isText)
    }
}
