import Messages
import Platform
import Rotation

/// The content of a compressed file. A little content stays in memory, and more goes into a file that has no name. The
/// NULs at its start are only counted.
final class UnpackedFile: OpenFile {
    private static let mostInMemory = 32 << 10

    private(set) var facts: FileFacts
    let initialOffset = 0
    /// The directories in which the content may be stored, the preferred one first.
    private let directories: [String]
    private var zeros = 0
    private var bytes: [UInt8] = []
    private var stored: (file: Descriptor, directory: String)?

    init(of archive: FileFacts, storingIn directories: [String]) {
        facts = archive
        facts.size = 0
        self.directories = directories
    }

    var sizeAfterZeros: Int { facts.size - zeros }

    func append(_ new: [UInt8]) throws(Failure) {
        let text = sizeAfterZeros == 0 ? new.drop { $0 == 0 } : new[...]
        zeros += new.count - text.count
        facts.size += new.count
        bytes += text
        guard sizeAfterZeros > Self.mostInMemory else { return }
        let (file, directory) = if let stored { stored } else { try createFile() }
        stored = (file, directory)
        try naming("its content cannot be stored in \(directory)") { try file.writeAll(exchange(&bytes, with: [])) }
    }

    private func createFile() throws(Failure) -> (Descriptor, String) {
        for directory in directories.dropLast() {
            if let file = try? Descriptor.ofUnnamedFile(in: directory) { return (file, directory) }
        }
        let directory = directories[directories.count - 1]
        return (
            try naming("its content cannot be stored in \(directory)") { try .ofUnnamedFile(in: directory) }, directory
        )
    }

    func measure() -> (size: Int, modified: Int, isRemoved: Bool) { (facts.size, facts.modified, false) }
    func startOfData(from offset: Int) -> Int { max(offset, zeros) }

    func read(into space: UnsafeMutableRawBufferPointer, at offset: Int) throws(DiskError) -> Int {
        let zeroCount = min(max(zeros - offset, 0), space.count)
        space.prefix(zeroCount).initializeMemory(as: UInt8.self, repeating: 0)
        let (rest, start) = (UnsafeMutableRawBufferPointer(rebasing: space[zeroCount...]), max(offset - zeros, 0))
        guard let file = stored?.file else {
            let part = bytes.dropFirst(start).prefix(rest.count)
            rest.copyBytes(from: part)
            return zeroCount + part.count
        }
        return try zeroCount + onDisk { () throws(SystemError) in try file.peek(into: rest, at: start) }
    }
}
