/// A source of bytes that never blocks.
protocol ByteSource: AnyObject {
    var name: String { get }
    /// Whether all that it will ever give can be read right now.
    var isFinite: Bool { get }
    /// While this is on, an input that can be polled calls back whenever a read is worth trying.
    var isWanted: Bool { get set }
    /// Whether one that cannot is worth a read. It calls back when that comes to be so.
    var hasNews: Bool { get }
    /// The first bytes of the file being read, if it is a regular one.
    func head() -> [UInt8]?
    /// Where in its file the next read begins.
    var place: Place { get }
    /// The same in bytes, if anybody needs to know.
    var offset: Int? { get }
    func read(into space: UnsafeMutableRawBufferPointer) throws -> Reading
}

enum Place {
    case start
    /// At the start of a file that has been truncated, and whose writer may not know.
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
    /// The input goes on, but this run does not: half a record is left where it is.
    case pause
    case end
}
