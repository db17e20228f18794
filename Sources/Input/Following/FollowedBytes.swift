import Rotation

/// The bytes of one followed name, for a `Reader`.
final class FollowedBytes: ByteSource {
    let name: String
    let isFinite = false
    var isWanted = false
    /// The file of the last bytes that were read, and the offset after them.
    private(set) var lastRead: Position?
    private let operand: String
    private let follower: Follower

    init(of operand: String, from follower: Follower) {
        name = FileInput.name(of: operand)
        self.operand = operand
        self.follower = follower
    }

    var place: Place { follower.position(of: operand)?.place ?? .start }
    var growingFile: (path: String, offset: Int)? { lastRead.map { ($0.content.file.facts.path, $0.offset) } }

    /// Lets go of a file that has been left, so that the file can be closed.
    func forgetFile() { lastRead = nil }

    func head() -> [UInt8]? { follower.position(of: operand)?.content.head }

    func read(into space: UnsafeMutableRawBufferPointer) -> Reading {
        let reading = follower.read(operand, into: space)
        if case .bytes = reading { lastRead = follower.position(of: operand) }
        return reading
    }
}
