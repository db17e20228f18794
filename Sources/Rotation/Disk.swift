import Records

/// All that following may ask of the file system. Each call only looks, and returns at once. Whatever changes something
/// or takes time is a `Step` of the `Follower` instead.
package protocol Disk: AnyObject {
    /// Every file that is created or written from now on gets a later time than this. All times in this module are
    /// nanoseconds since 1970.
    var fileTime: Int { get }
    /// The files behind standard output and standard error.
    var standardOutputs: [FileID] { get }

    func absolute(_ path: String) -> String
    /// The path that a symbolic link finally leads to. Any other path is returned as it is.
    func target(of path: String) -> String
    /// Follows symbolic links. The path `-` stands for standard input.
    func facts(of path: String) throws(DiskError) -> FileFacts
    func entries(in directory: String) throws(DiskError) -> [DirectoryEntry]
    func open(_ path: String) throws(DiskError) -> any OpenFile
    /// The files that have had a followed name since the last call, oldest first. Some may have been returned before.
    /// - Parameter evenWithoutNews: Whether to open the name although no change to it has been heard of.
    func bearers(of name: String, evenWithoutNews: Bool) -> [Bearer]
}

package struct FileID: Hashable, Sendable {
    package let device: Int
    /// The inode, which unlike the device stays the same after a reboot.
    package let node: Int

    package init(device: Int, node: Int) {
        self.device = device
        self.node = node
    }
}

/// What one look shows of a file.
package struct FileFacts: Hashable, Sendable {
    package enum Kind: Sendable {
        case regular
        case directory
        case other
    }

    package let path: String
    package let kind: Kind
    package let id: FileID
    package var size: Int
    package var modified: Int
    /// It is `nil` if the file system does not record it.
    package let created: Int?

    package init(path: String, kind: Kind, id: FileID, size: Int, modified: Int, created: Int?) {
        self.path = path
        self.kind = kind
        self.id = id
        self.size = size
        self.modified = modified
        self.created = created
    }

    /// Whether the name says that the file is compressed. Only the file's first bytes prove that.
    var isNamedAsArchive: Bool { Compression.hasSuffix(path) }

    /// The latest time at which the content may have been written. Most compressors give their result the time of the
    /// plain file, but bzip2 keeps only the whole seconds.
    var latestWrite: Int {
        let second = 1_000_000_000
        return modified.isMultiple(of: second) ? modified + second - 1 : modified
    }

    func hasTime(_ time: Int) -> Bool { (modified...latestWrite).contains(time) }
    func isCreated(after time: Int) -> Bool { created ?? latestWrite > time }
}

package struct DirectoryEntry: Equatable {
    package let name: String
    /// Is `false` only if the directory itself says that the entry is a regular file.
    package let mayBeDirectory: Bool

    package init(name: String, mayBeDirectory: Bool) {
        self.name = name
        self.mayBeDirectory = mayBeDirectory
    }
}

/// A regular file that stays the same file, whatever happens to its name. It is closed when the last reference goes.
package protocol OpenFile: AnyObject {
    /// The facts as they were when the file was opened.
    var facts: FileFacts { get }
    /// Where reading begins. Only standard input can have been read in part by another program.
    var initialOffset: Int { get }

    func measure() throws(DiskError) -> (size: Int, modified: Int, isRemoved: Bool)
    func read(into space: UnsafeMutableRawBufferPointer, at offset: Int) throws(DiskError) -> Int
    /// The first offset from `offset` on that does not lie in a hole that the file system knows of.
    func startOfData(from offset: Int) -> Int
}

extension OpenFile {
    /// The bytes in a range, or fewer if the file ends sooner.
    package func bytes(in range: Range<Int>) throws(DiskError) -> [UInt8] {
        guard !range.isEmpty else { return [] }
        return try [UInt8](unsafeUninitializedCapacity: range.count) { space, count throws(DiskError) in
            count = try read(
                into: UnsafeMutableRawBufferPointer(start: space.baseAddress, count: range.count), at: range.lowerBound)
        }
    }
}

/// Something that has had a followed name.
package enum Bearer {
    case file(any OpenFile)
    /// A file took the name and lost it again before it could be opened, and nothing tells where it went.
    case missed
    case notRegular
    case unreadable(DiskError)
}

package struct DiskError: Error, Equatable, CustomStringConvertible {
    package enum Kind: Sendable {
        case missing
        /// Descriptors or memory have run out for now.
        case shortage
        /// Another process has a lease on the file, and is being asked to give the lease up.
        case leased
        case other
    }

    package let kind: Kind
    package let description: String

    package init(_ kind: Kind, _ description: String) {
        self.kind = kind
        self.description = description
    }

    var isTemporary: Bool { kind == .shortage || kind == .leased }
}
