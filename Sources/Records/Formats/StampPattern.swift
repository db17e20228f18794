/// A strftime pattern, with the fractions of a second that ts(1) and date(1) add.
package struct StampPattern: Equatable, Sendable {
    private enum Piece: Equatable {
        case strftime([UInt8])
        case decimals(Int)
    }

    private var pieces: [Piece] = []

    /// Fails for a pattern that names no part of the time.
    package init?(_ pattern: [UInt8]) {
        var rest = pattern[...]
        var plain: [UInt8] = []
        var namesTime = false
        while let byte = rest.popFirst() {
            guard byte == UInt8(ascii: "%"), let next = rest.first else {
                plain.append(byte)
                continue
            }
            namesTime = namesTime || next != byte
            if let (whole, digits) = Self.takeFraction(from: &rest) {
                pieces += [.strftime(plain + whole), .decimals(digits)]
                plain = []
            } else {
                plain += [byte, rest.removeFirst()]
            }
        }
        guard namesTime else { return nil }
        pieces.append(.strftime(plain))
    }

    /// Reads `.S`, `.s`, `.T`, `N` or `3N`: the pattern for the whole seconds, and the number of decimals.
    private static func takeFraction(from rest: inout ArraySlice<UInt8>) -> ([UInt8], Int)? {
        let pair = Array(rest.prefix(2))
        if pair[0] == UInt8(ascii: "N") {
            rest.removeFirst()
            return ([], 9)
        }
        guard pair.count == 2 else { return nil }
        if pair[0] == UInt8(ascii: "."), "SsT".utf8.contains(pair[1]) {
            rest.removeFirst(2)
            return ([UInt8(ascii: "%"), pair[1], pair[0]], 6)
        }
        guard "123456789".utf8.contains(pair[0]), pair[1] == UInt8(ascii: "N") else { return nil }
        rest.removeFirst(2)
        return ([], Int(pair[0] - UInt8(ascii: "0")))
    }

    func append(_ time: Duration, calendar: any Calendar, to output: inout [UInt8]) {
        for piece in pieces {
            switch piece {
            case .strftime([]): break
            case .strftime(let pattern): output += calendar.format(second: time.wholeSeconds, pattern: pattern)
            case .decimals(let digits): output.append(decimal: time.decimals(digits), width: digits)
            }
        }
    }
}
