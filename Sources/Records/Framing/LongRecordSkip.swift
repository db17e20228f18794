/// Finds the end of a record that is too long to be held, in bytes that are discarded as they come.
package struct LongRecordSkip {
    package private(set) var isComplete = false
    private let syntax: Syntax
    private let reach: Int
    private let opensRecord: ((Bytes) -> Bool)?
    private var isInsideLine = true

    /// - Parameter opensRecord: Recognises the first line of a record by its first `reach` bytes, if a record can have
    ///   several lines.
    package init(_ syntax: Syntax, reach: Int, opensRecord: ((Bytes) -> Bool)?) {
        (self.syntax, self.reach, self.opensRecord) = (syntax, reach, opensRecord)
    }

    /// Returns how many of the pending bytes belong to the record. The others have to be passed again.
    /// - Parameters:
    ///   - isPaused: Whether the input is silent, which ends a record of several lines after a whole line.
    ///   - isAtEnd: Whether no more bytes will come.
    package mutating func consume(_ pending: Bytes, isPaused: Bool, isAtEnd: Bool) -> Int {
        var offset = 0
        while !isComplete {
            let end = pending.find(syntax.delimiter, from: offset).map { $0 + syntax.delimiter.count }
            if isInsideLine {
                guard let end else {
                    isComplete = isAtEnd
                    return isAtEnd ? pending.count : max(pending.count - syntax.delimiter.count + 1, offset)
                }
                (offset, isInsideLine, isComplete) = (end, false, opensRecord == nil)
            } else if end != nil || pending.count - offset > reach || isAtEnd && offset < pending.count {
                isComplete = opensRecord?(syntax.text(of: pending.part(offset..<(end ?? pending.count)))) == true
                isInsideLine = true
            } else {
                isComplete = isPaused || isAtEnd
                break
            }
        }
        return offset
    }
}
