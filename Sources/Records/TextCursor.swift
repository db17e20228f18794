/// Reads a text piece by piece. A method that finds nothing leaves the cursor where it was.
struct TextCursor {
    let text: Bytes
    var index: Int

    var next: UInt8? { peek(0) }

    @inline(__always)
    func peek(_ distance: Int) -> UInt8? {
        UInt(bitPattern: index &+ distance) < UInt(bitPattern: text.count) ? text[index &+ distance] : nil
    }

    mutating func take(_ byte: UInt8) -> Bool {
        guard next == byte else { return false }
        index += 1
        return true
    }

    @inline(__always)
    mutating func take(anyOf bytes: StaticString) -> UInt8? {
        guard let next, next.isOne(of: bytes) else { return nil }
        index += 1
        return next
    }

    @discardableResult
    mutating func skip(while isSkipped: (UInt8) -> Bool) -> Int {
        let start = index
        while let next, isSkipped(next) { index += 1 }
        return index - start
    }

    /// Reads a decimal number whose length is within `digits` and whose value is within `range`. `digits` must not
    /// allow more than 18 digits, because overflow is not checked.
    @inline(__always)
    mutating func number(digits: ClosedRange<Int>, in range: ClosedRange<Int> = 0...Int.max) -> Int? {
        var number = 0
        var count = 0
        while count < digits.upperBound, let digit = peek(count), digit.isDigit {
            number = number &* 10 &+ Int(digit & 15)
            count &+= 1
        }
        guard count >= digits.lowerBound, range.contains(number) else { return nil }
        index += count
        return number
    }
}
