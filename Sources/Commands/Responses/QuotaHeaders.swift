/// The quotas that a response describes, in any of the common styles of rate-limit header.
struct QuotaHeaders {
    private struct Quota {
        let limit: Substring?
        let remaining: Substring?
        let reset: Substring?

        /// Some servers list a quota that does not apply with a limit of 0. Nothing ever remains of such a quota.
        var isUsedUp: Bool { Self.isZero(remaining) && !Self.isZero(limit) }

        private static func isZero(_ text: Substring?) -> Bool {
            text.flatMap { Double(header: $0.prefix { $0 != ";" }) } == 0
        }
    }

    private let headers: [String: String]

    init(_ headers: [String: String]) {
        self.headers = headers
    }

    /// The resets as they are written.
    var resetsOfUsedUpQuotas: [String] {
        let quotas = headers.keys.sorted().flatMap(quotas(remainingIn:)) + structuredQuotas
        return quotas.filter(\.isUsedUp).compactMap { $0.reset.map(String.init) }
    }

    /// The resets, as they are written, of the quotas for which the response does not say how much remains.
    var resetsOfUncountedQuotas: [String] {
        headers.keys.sorted().compactMap { name in
            guard name.isAboutRateLimit, let word = name.range(ofWord: "reset-after") ?? name.range(ofWord: "reset")
            else { return nil }
            return headers[name[..<word.lowerBound] + "remaining" + name[word.upperBound...]] == nil
                ? headers[name] : nil
        }
    }

    /// Reads a header such as `X-RateLimit-Remaining`, and those that are named like it. Each may list several quotas.
    private func quotas(remainingIn name: String) -> [Quota] {
        guard name.isAboutRateLimit, let word = name.range(ofWord: "remaining") else { return [] }
        func header(_ other: String) -> String? { headers[name[..<word.lowerBound] + other + name[word.upperBound...]] }
        guard let reset = header("reset-after") ?? header("reset") else { return [] }
        let remainders = header("remaining")?.split(separator: ",") ?? []
        let limits = header("limit")?.split(separator: ",") ?? []
        // A single reset may be a date, which has a comma of its own.
        let resets = remainders.count == 1 ? [reset[...]] : reset.split(separator: ",")
        return zip(remainders, resets).enumerated().map { index, quota in
            Quota(limit: limits.dropFirst(index).first, remaining: quota.0, reset: quota.1)
        }
    }

    /// Reads `RateLimit: "name";r=0;t=30` with its `RateLimit-Policy`, the later draft's `a=0;w=30`, and the older
    /// `RateLimit: remaining=0, reset=30`.
    private var structuredQuotas: [Quota] {
        guard let header = headers["ratelimit"] else { return [] }
        let policies = (headers["ratelimit-policy"] ?? "").split(separator: ",").map(Item.init)
        let named = header.split(separator: ",").map(Item.init).map { item in
            Quota(
                limit: policies.first { $0.name == item.name }?["q"], remaining: item["r"] ?? item["a"],
                reset: item["t"] ?? item["w"])
        }
        let whole = Item(header[...])
        return named + [Quota(limit: whole["limit"], remaining: whole["remaining"], reset: whole["reset"])]
    }

    /// A name, and parameters of the form `key=value`.
    private struct Item {
        private let parts: [[Substring]]

        init(_ text: Substring) {
            parts = text.filter { $0 != " " }.split { $0 == ";" || $0 == "," }.map { $0.split(separator: "=") }
        }

        var name: Substring? { parts.first?.first }

        subscript(key: String) -> Substring? { parts.first { $0.count == 2 && $0[0] == key }?[1] }
    }
}

extension Double {
    /// Reads plain digits with perhaps a point, as headers have them.
    init?(header text: some StringProtocol) {
        let digits = Array(text.utf8).trimmed
        guard digits.allSatisfy({ $0.isDigit || $0 == UInt8(ascii: ".") }) else { return nil }
        self.init(String(decoding: digits, as: UTF8.self))
    }
}
