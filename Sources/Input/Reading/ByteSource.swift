import Platform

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
    /// The byte offset in its file at which the next read begins. Only a followed file tells it.
    var offset: Int? { get }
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
    var pipe: Descriptor? { nil }
    var isStandardInput: Bool { false }
    var hasKnownEnd: Bool { isFinite }
    var hasUnreadBytes: Bool { false }
    func takeForFiniteIfEnded() {}
}

enum Place {
    case start
    /// At the start of a file that has been truncated. Its writer may not know of the truncation.
    case restart
    case inside
}

enum Reading {
    case bytes(Int)
    case nothingYet
    /// A followed name goes on with another file.
    case endOfFile
    /// A followed name now leads to something that must be opened in another way.
    case replaced
    /// This run stops reading here, although the input may grow. An incomplete record is left for a later run.
    case pause
    case end
}
