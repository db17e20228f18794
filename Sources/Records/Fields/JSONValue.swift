/// A view of one JSON value, as it is written. The view does not keep its text alive.
package struct JSONValue {
    package let text: Bytes

    package var isNull: Bool { text[0] == UInt8(ascii: "n") }
    package var isString: Bool { text[0] == .quote }
    package var isObject: Bool { text[0] == UInt8(ascii: "{") }

    /// The content of a string. It is `nil` for any other value, and for a string with an invalid escape.
    package var string: [UInt8]? {
        guard isString else { return nil }
        let content = text.part(1..<text.count - 1)
        return content.find(.backslash) == nil ? Array(content) : JSONScanner.decode(content)
    }

    package var number: Double? {
        text[0].isDigit || text[0] == UInt8(ascii: "-") ? Double(String(decoding: text, as: UTF8.self)) : nil
    }

    /// A number without a fraction, even if it is written as `1.0`.
    package var integer: Int? {
        guard text.count < 18, text.allSatisfy(\.isDigit) else { return number.flatMap(Int.init(exactly:)) }
        return text.reduce(0) { $0 * 10 + Int($1 - UInt8(ascii: "0")) }
    }

    package var elements: [JSONValue]? {
        var scanner = JSONScanner(text)
        guard scanner.take("[") else { return nil }
        var elements: [JSONValue] = []
        while let element = Self.take(from: &scanner) {
            elements.append(element)
            _ = scanner.take(",")
        }
        return elements
    }

    /// Goes through the members of the object in `text`, as far as the text is JSON.
    /// - Parameter body: Is given each name as it is written, and the value. The value is `nil` if the JSON breaks off there.
    /// - Returns: Whether the text is one whole object.
    package static func forEachMember(of text: Bytes, _ body: (_ name: Bytes, _ value: JSONValue?) -> Void) -> Bool {
        var scanner = JSONScanner(text)
        guard scanner.take("{") else { return false }
        if scanner.take("}") { return scanner.peek() == nil }
        while let name = scanner.takeName() {
            // A number that nothing follows may have been cut short.
            guard let value = take(from: &scanner), scanner.peek()?.isOne(of: ",}") == true else {
                body(name, nil)
                break
            }
            body(name, value)
            if !scanner.take(",") { return scanner.take("}") && scanner.peek() == nil }
        }
        return false
    }

    private static func take(from scanner: inout JSONScanner) -> JSONValue? {
        guard scanner.peek() != nil else { return nil }
        let start = scanner.index
        return scanner.skipValue() ? JSONValue(text: scanner.text.part(start..<scanner.index)) : nil
    }
}
