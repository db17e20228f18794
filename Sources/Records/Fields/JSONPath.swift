/// The way to one value in a JSON record: `.user.id`, `.items[0]`, `."odd name"`.
package struct JSONPath: Equatable {
    private enum Step: Equatable {
        /// The place of its name in `names`.
        case member(Range<Int>)
        case element(Int)
    }

    private var steps: [Step] = []
    private var names: [UInt8] = []

    package init?(_ source: [UInt8]) {
        guard source.first == UInt8(ascii: ".") else { return nil }
        var rest = source.dropFirst(source.count == 1 || source[1] == UInt8(ascii: "[") ? 1 : 0)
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

    /// The place of the value as it is written. The text is read only as far as that.
    func range(in text: Bytes) -> Range<Int>? {
        names.withUnsafeBytes { range(in: text, names: $0) }
    }

    private func range(in text: Bytes, names: Bytes) -> Range<Int>? {
        var scanner = JSONScanner(text)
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
                guard scanner.take("["), (0..<number).allSatisfy({ _ in scanner.skipValue() && scanner.take(",") })
                else { return nil }
            }
        }
        guard scanner.peek() != nil, case let start = scanner.index, scanner.skipValue() else { return nil }
        return start..<scanner.index
    }

    private static func isSame(_ written: Bytes, as name: Bytes) -> Bool {
        // An escape makes a name longer.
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
            return scanner.skipValue()
                ? JSONScanner.decode(text.part(1..<scanner.index - 1)).map { ($0, scanner.index) } : nil
        }
        rest = rest.dropFirst(found?.size ?? 0)
        return found.map { ($0.name, true) }
    }
}
