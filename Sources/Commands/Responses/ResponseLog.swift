/// Reads the status lines and headers that a command writes to descriptor 3, in bounded memory.
package struct ResponseLog: Equatable {
    private static let longestLine = 4096

    private(set) var last = Response()
    /// The responses before the last one. Of several with the same status, only the latest is kept.
    private(set) var earlier: [Int: Response] = [:]
    /// The value of the last line `Pace-Cost` that the command has written itself.
    private(set) var cost: [UInt8]?
    private var line: [UInt8] = []
    /// Whether a blank line has ended the last response's headers, so that what follows may be a body.
    private var isPastHeaders = false

    package init() {}

    /// The log of a worker's answer.
    init(last: Response, cost: [UInt8]?) {
        self.last = last
        self.cost = cost
    }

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
        if let status = Self.status(in: text) {
            beginResponse(withStatus: status)
        } else if text.isEmpty {
            isPastHeaders = last.status != nil
        } else if let colon = text.firstIndex(of: UInt8(ascii: ":")) {
            let name = String(decoding: text[..<colon], as: UTF8.self).lowercased()
            let value = String(decoding: text[(colon + 1)...].trimmed, as: UTF8.self)
            if name == "pace-cost" {
                // A server must not be able to set the cost. Its trailers follow its headers, and end in CRLF.
                let isFromServer = last.status != nil && (!isPastHeaders || line.last == .carriageReturn)
                if !isFromServer { cost = Array(text[(colon + 1)...].trimmed) }
            } else if !isPastHeaders {
                last.add(name, value)
            } else if Response.retryHeaders.contains(name) {
                last.overrideWait(name, value)
            }
        }
    }

    private mutating func beginResponse(withStatus status: Int) {
        if let previous = last.status { earlier[previous] = last }
        last = Response(status: status)
        isPastHeaders = false
    }

    private static func status(in line: ArraySlice<UInt8>) -> Int? {
        guard line.starts(with: "HTTP/".utf8), let code = line.split(separator: .space).dropFirst().first,
            code.count == 3
        else { return nil }
        return Int(String(decoding: code, as: UTF8.self))
    }
}
