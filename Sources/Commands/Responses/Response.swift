/// The status of one HTTP response, and those of its headers that can bear on a wait.
struct Response: Equatable {
    /// The headers by which a server asks for a wait in so many words.
    static let retryHeaders = ["retry-after-ms", "x-ms-retry-after-ms", "retry-after"]
    /// The headers that name a wait only if the response is a refusal for another reason.
    static let unofficialRetryHeaders = ["x-retry-after", "x-ratelimit-retry-after"]

    private static let mostHeaders = 64
    private static let longestList = 4096

    /// It is `nil` if a script has written headers alone.
    let status: Int?
    /// The headers, by their names in lower case.
    private(set) var headers: [String: String] = [:]

    init(status: Int? = nil) {
        self.status = status
    }

    mutating func add(_ name: String, _ value: String) {
        let isKept = name == "date" || name == "age" || (Self.retryHeaders + Self.unofficialRetryHeaders).contains(name)
        guard isKept || name.isAboutRateLimit && headers.count < Self.mostHeaders else { return }
        // These two are lists, which may be spread over several lines.
        if name == "ratelimit" || name == "ratelimit-policy", let earlier = headers[name] {
            headers[name] = "\(earlier.suffix(Self.longestList)),\(value)"
        } else {
            headers[name] = value
        }
    }

    /// Puts a script's wait in the place of whichever wait the server named.
    mutating func overrideWait(_ name: String, _ value: String) {
        for header in Self.retryHeaders { headers[header] = nil }
        headers[name] = value
    }
}

extension String {
    var isAboutRateLimit: Bool { ["ratelimit", "rate-limit", "-limit-24hour-"].contains { range(ofWord: $0) != nil } }

    func range(ofWord word: String) -> Range<Index>? {
        indices.first { self[$0...].hasPrefix(word) }.map { $0..<index($0, offsetBy: word.count) }
    }
}
