/// The path to one value in a JSON record, such as `.user.id`, `.items[0]` or `."odd name"`.
package struct JSONPath: Equatable {
    /// One move from an object or an array into one of its values.
    private enum Step: Equatable {
        /// A member of an object. The range locates the member's name in `names`.
        case member(Range<Int>)
        case element(Int)
    }

    private var steps: [Step] = []
    private var names: [UInt8] = []

    package init?(_ source: [UInt8]) {
        guard source.first == UInt8(ascii: ".") else { return nil }
        // In `.` and `.[0]` the leading dot does not introduce a member's name.
        let skipsDot = source.count == 1 || source[1] == UInt8(ascii: "[")
        var rest = source.dropFirst(skipsDot ? 1 : 0)
        while let mark = rest.popFirst() {
            guard let step = Self.takeStep(from: &rest) else { return nil }
            let member = Step.member(names.count..<names.count + step.name.count)
            names += step.name
            if mark == UInt8(ascii: "["), rest.popFirst() == UInt8(ascii: "]") {
                guard let number = step.isQuoted ? 0 : Int(String(decoding: step.name, as: UTF8.self)), number >= 0
                else { return nil }
                steps.append(step.isQuoted ? member : .element(number))
            } else if mark == UInt8(ascii: ".") {
                steps.append(member)
            } else {
                return nil
            }
        }
    }

    /// Returns the range of the value in the scanner's text, including any quotes. The text after the value is not read.
    /// - Parameter scanner: It must stand at the start of its text.
    func range(by scanner: inout JSONScanner) -> Range<Int>? {
        names.withUnsafeBytes { range(by: &scanner, names: $0) }
    }

    private func range(by scanner: inout JSONScanner, names: Bytes) -> Range<Int>? {
        for step in steps {
            switch step {
            case .member(let name):
                guard scanner.take("{") else { return nil }
                while true {
                    guard let written = scanner.takeName() else { return nil }
                    if Self.isSame(written, as: names.part(name)) { break }
                    guard scanner.skipValue(), scanner.take(",") else { return nil }
                }
            case .element(let number):
                guard scanner.take("[") else { return nil }
                for _ in 0..<number {
                    guard scanner.skipValue(), scanner.take(",") else { return nil }
                }
            }
        }
        guard scanner.peek() != nil else { return nil }
        let start = scanner.index
        guard scanner.skipValue() else { return nil }
        return start..<scanner.index
    }

    @inline(__always)
    private static func isSame(_ written: Bytes, as name: Bytes) -> Bool {
        // An escape is longer than the character it stands for, so only a longer written name needs decoding.
        guard written.count > name.count else { return written.equals(name) && !name.contains(.backslash) }
        return written.contains(.backslash) && JSONScanner.decode(written)?.elementsEqual(name) == true
    }

    private static func takeStep(from rest: inout ArraySlice<UInt8>) -> (name: [UInt8], isQuoted: Bool)? {
        guard rest.first == .quote else {
            let name = rest.prefix { $0.isAlphanumeric || $0 >= 0x80 || $0.isOne(of: "_-@$") }
            rest = rest[name.endIndex...]
            return name.isEmpty ? nil : (Array(name), false)
        }
        let found = rest.withUnsafeBytes { text -> (name: [UInt8], size: Int)? in
            var scanner = JSONScanner(text)
            guard scanner.skipValue(), let name = JSONScanner.decode(text.part(1..<scanner.index - 1)) else {
                return nil
            }
            return (name, scanner.index)
        }
        rest = rest.dropFirst(found?.size ?? 0)
        return found.map { ($0.name, true) }
    }
}

/// Lets several paths share what they learn of one record, so that a large value in front of them is scanned only once.
package final class JSONMemo {
    /// It is `nil` unless the fields that are being read are known to belong to one record.
    private var nested: Range<Int>?

    package init() {}

    package func beginRecord() { nested = 0..<0 }
    package func endRecord() { nested = nil }

    func range(of path: JSONPath, in text: Bytes) -> Range<Int>? {
        var scanner = JSONScanner(text)
        scanner.nested = nested ?? 0..<0
        defer { if nested != nil { nested = scanner.nested } }
        return path.range(by: &scanner)
    }
}
