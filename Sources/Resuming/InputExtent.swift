import Records

/// How far the last run had read a stream.
package struct InputExtent: Equatable {
    /// The position of the last record that was read.
    package var read = 0
    /// For regular files, their size and how many of their bytes belong to records that are not done.
    package var bytes: (size: Int, left: Int)?

    package static func == (one: InputExtent, other: InputExtent) -> Bool { one.numbers == other.numbers }

    var numbers: [Int] { [read] + (bytes.map { [$0.size, $0.left] } ?? []) }
}

/// Follows how much of a stream is left, while a run reads its records and does them.
struct InputGauge {
    private let size: Int?
    private var read = 0
    private var bytesRead = 0
    private var bytesDone = 0
    private var isAtEnd = false

    /// - Parameter size: The size of the input, if it is regular files.
    init(size: Int?) {
        self.size = size
    }

    var extent: InputExtent {
        // Headers and byte-order marks belong to no record, so only the end of the input shows that nothing is unread.
        let left = size.map { min((isAtEnd ? 0 : max($0 - bytesRead, 0)) + bytesRead - bytesDone, $0) }
        return InputExtent(read: read, bytes: size.flatMap { size in left.map { (size, $0) } })
    }

    mutating func noteRead(_ parcel: Parcel, doneBefore: Int) {
        read = parcel.positions.upperBound - 1
        bytesRead += parcel.size
        bytesDone += doneBefore
    }

    mutating func noteDone(_ parcel: Parcel) { bytesDone += parcel.size }
    mutating func noteEnd() { isAtEnd = true }
}
