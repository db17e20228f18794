import Platform
import Rotation

/// A source of bytes that never blocks.
protocol ByteSource: AnyObject {
    var name: String { get }
    /// Whether all the remaining bytes of the source can be read right now.
    var isFinite: Bool { get }
    /// While this is on, an input that can be polled calls back whenever a read is worth trying.
    var isWanted: Bool { get set }
    /// The first bytes of the file being read, if it is a regular one.
    func head() -> [UInt8]?
    /// Where in its file the next read begins.
    var place: Place { get }
    /// The file of the last read, and the offset at which that read has ended. Only a followed file tells them.
    var growingFile: (path: String, offset: Int)? { get }
    /// The descriptor, if what has been read cannot be read again, as from a pipe, a socket or a terminal.
    var pipe: Descriptor? { get }
    var isStandardInput: Bool { get }
    /// Whether the source is known to have an end, although its writer may only just have reached that end.
    var hasKnownEnd: Bool { get }
    /// Whether bytes are known to be there that have not been read.
    var hasUnreadBytes: Bool { get }
    /// Makes a pipe count as finite if its writers have gone.
    func takeForFiniteIfEnded()
    func read(into space: UnsafeMutableRawBufferPointer) throws -> Reading
}

/// The answers of a source that pace has opened as a regular file.
extension ByteSource {
    var growingFile: (path: String, offset: Int)? { nil }
    var pipe: Descriptor? { nil }
    var isStandardInput: Bool { false }
    var hasKnownEnd: Bool { isFinite }
    var hasUnreadBytes: Bool { false }
    func takeForFiniteIfEnded() {}
}
