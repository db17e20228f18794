/// A value of the Redis serialization protocol, version 2.
indirect enum RESP: Equatable {
    case text([UInt8])
    case error(String)
    case integer(Int)
    case array([RESP])
    case null

    /// The bytes do not follow the protocol, or exceed the bounds on size and depth.
    struct Malformed: Error {}

    /// Bounds on a reply's size and nesting. No reply to a command that pace sends comes near either bound.
    static let largest = 1 << 23
    private static let deepest = 4

    static func command(_ words: [[UInt8]]) -> [UInt8] {
        words.reduce(into: Array("*\(words.count)\r\n".utf8)) { $0 += "$\($1.count)\r\n".utf8 + $1 + "\r\n".utf8 }
    }

    /// Removes one value from the front of `bytes`. If the value is incomplete, returns `nil` and leaves `bytes` as it
    /// is.
    static func take(from bytes: inout ArraySlice<UInt8>, depth: Int = 0) throws(Malformed) -> RESP? {
        guard let kind = bytes.first else { return nil }
        guard "+-:$*".utf8.contains(kind), depth <= deepest else { throw Malformed() }
        guard let end = bytes.firstIndex(of: UInt8(ascii: "\n")) else { return nil }
        guard bytes[end - 1] == UInt8(ascii: "\r") else { throw Malformed() }
        let line = bytes[bytes.startIndex + 1..<end - 1]
        var rest = bytes[(end + 1)...]
        let value: RESP?
        switch (Unicode.Scalar(kind), Int(String(decoding: line, as: UTF8.self))) {
        case ("+", _): value = .text(Array(line))
        case ("-", _): value = .error(String(decoding: line, as: UTF8.self))
        case (":", let number?): value = .integer(number)
        case (_, .some(-1)): value = .null
        case ("$", let count?) where (0...largest).contains(count): value = try takeText(count, from: &rest)
        case ("*", let count?) where (0...largest).contains(count):
            value = try takeArray(count, from: &rest, depth: depth)
        default: throw Malformed()
        }
        if value != nil { bytes = rest }
        return value
    }

    private static func takeText(_ count: Int, from bytes: inout ArraySlice<UInt8>) throws(Malformed) -> RESP? {
        guard bytes.count >= count + 2 else { return nil }
        guard bytes.dropFirst(count).starts(with: "\r\n".utf8) else { throw Malformed() }
        defer { bytes = bytes.dropFirst(count + 2) }
        return .text(Array(bytes.prefix(count)))
    }

    private static func takeArray(_ count: Int, from bytes: inout ArraySlice<UInt8>, depth: Int) throws(Malformed)
        -> RESP?
    {
        var elements: [RESP] = []
        while elements.count < count {
            guard let element = try take(from: &bytes, depth: depth + 1) else { return nil }
            elements.append(element)
        }
        return .array(elements)
    }
}
