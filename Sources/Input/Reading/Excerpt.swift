import Platform
import Records
import Rotation

/// A range of a regular file, as an input of its own. Reading it does not move the offset at which the run reads the file.
final class Excerpt: ByteSource {
    let name = ""
    let isFinite = true
    let place: Place
    var isWanted = false
    private let file: any OpenFile
    private let firstBytes: [UInt8]?
    private var rest: Range<Int>

    /// - Parameters:
    ///   - range: It may reach past the end of the file.
    ///   - place: Whether the range begins at the start of the text.
    ///   - head: The first bytes of the text, which show its encoding and its line endings.
    init(of file: any OpenFile, at range: Range<Int>, place: Place, head: [UInt8]?) {
        self.file = file
        self.place = place
        firstBytes = head
        rest = range
    }

    /// All of an input from `start` on, or `nil` unless the input is a regular file.
    convenience init?(wholeOf operand: String, from start: Int) {
        guard let file = operand == "-" ? .standardInput : try? Descriptor.ofRegularFile(at: operand),
            let opened = try? RealFile(file, at: operand), opened.facts.kind == .regular
        else { return nil }
        self.init(of: opened, at: start..<Int.max, place: .start, head: try? file.peek(TextBeginning.size, at: start))
    }

    func head() -> [UInt8]? { firstBytes }

    func read(into space: UnsafeMutableRawBufferPointer) throws -> Reading {
        let count = try file.read(into: .init(rebasing: space.prefix(rest.count)), at: rest.lowerBound)
        rest = rest.dropFirst(count)
        return count == 0 ? .end : .bytes(count)
    }
}
