/// The status line and headers that a command has written to descriptor 3. Only the last response counts, and only so
/// much of it is kept as can bear on a wait.
package struct Response: Equatable {
    private static let longestLine = 4096
    private static let mostHeaders = 64

    private(set) var status: Int?
    /// By their names in lower case.
    private(set) var headers: [String: String] = [:]
    private var line: [UInt8] = []
    /// Whether a blank line has ended the headers, so that what follows may be a body.
    private var isComplete = false

    package init() {}

    package mutating func take(_ bytes: [UInt8]) {
        for (index, piece) in bytes.split(separator: .newline, omittingEmptySubsequences: false).enumerated() {
            if index > 0 { endLine() }
            line += piece.prefix(Self.longestLine + 1 - line.count)
        }
    }

    package mutating func endLine() {
        defer { line.removeAll(keepingCapacity: true) }
        guard line.count <= Self.longestLine else { return }
        let text = line.dropLast(line.last == .carriageReturn ? 1 : 0)
        if text.starts(with: "HTTP/".utf8), let code = text.split(separator: .space).dropFirst().first, code.count == 3,
            let status = Int(String(decoding: code, as: UTF8.self))
        {
            (self.status, headers, isComplete) = (status, [:], false)
        } else if text.isEmpty {
            isComplete = status != nil
        } else if !isComplete, let colon = text.firstIndex(of: UInt8(ascii: ":")) {
            add(
                String(decoding: text[..<colon], as: UTF8.self).lowercased(),
                String(decoding: text[(colon + 1)...].trimmed, as: UTF8.self))
        }
    }

    private mutating func add(_ name: String, _ value: String) {
        guard
            ["date", "retry-after", "retry-after-ms"].contains(name)
                || name.isAboutRateLimit && headers.count < Self.mostHeaders
        else { return }
        // A list may be spread over several lines.
        headers[name] =
            name == "ratelimit" ? headers[name].map { "\($0.suffix(Self.longestLine)),\(value)" } ?? value : value
    }
}

extension String {
    var isAboutRateLimit: Bool { range(ofWord: "ratelimit") != nil || range(ofWord: "rate-limit") != nil }

    func range(ofWord word: String) -> Range<Index>? {
        indices.first { self[$0...].hasPrefix(word) }.map { $0..<index($0, offsetBy: word.count) }
    }
}
