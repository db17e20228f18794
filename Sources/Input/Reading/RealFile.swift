import Messages
import Platform
import Rotation
import Units

/// A file on the disk that is open for reading.
final class RealFile: OpenFile {
    let descriptor: Descriptor
    let facts: FileFacts
    let initialOffset: Int

    init(_ descriptor: Descriptor, at path: String) throws(SystemError) {
        self.descriptor = descriptor
        facts = FileFacts(try descriptor.status, at: path, created: descriptor.creationTime)
        initialOffset = path == "-" ? Self.startOfStandardInput : 0
    }

    private static let startOfStandardInput = Descriptor.standardInput.offset ?? 0

    func measure() throws(DiskError) -> (size: Int, modified: Int, isRemoved: Bool) {
        let status = try onDisk { () throws(SystemError) in try descriptor.status }
        return (status.size, status.modified, status.isRemoved)
    }

    func read(into space: UnsafeMutableRawBufferPointer, at offset: Int) throws(DiskError) -> Int {
        try onDisk { () throws(SystemError) in try descriptor.peek(into: space, at: offset) }
    }

    func startOfData(from offset: Int) -> Int { descriptor.startOfData(from: offset) }
}

func onDisk<Value>(_ call: () throws(SystemError) -> Value) throws(DiskError) -> Value {
    do { return try call() } catch { throw DiskError(error) }
}

extension DiskError {
    init(_ error: SystemError) {
        let isMissing = error == .notFound || error == .notADirectory
        self.init(
            isMissing ? .missing : error.wouldBlock ? .leased : error.isShortage ? .shortage : .other, error.description
        )
    }
}

extension FileID {
    init(_ identity: FileStatus.Identity) {
        self.init(device: identity.deviceNumber, node: identity.number)
    }
}

extension FileFacts {
    init(_ status: FileStatus, at path: String, created: Int?) {
        let kind: Kind = status.kind == .regular ? .regular : status.kind == .directory ? .directory : .other
        self.init(
            path: path, kind: kind, id: FileID(status.identity), size: status.size, modified: status.modified,
            created: created)
    }
}
