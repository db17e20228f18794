/// Cuts the input into records of a fixed size. The last record may be shorter.
package struct SizedFraming: Framing {
    package let syntax = Syntax(delimiter: [])
    private let size: Int

    package init(size: Int) {
        self.size = size
    }

    package func cut(_ pending: Bytes) -> Cut {
        Cut(count: pending.count / size, size: pending.count / size * size)
    }
}
