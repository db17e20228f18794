import Units

/// How long a response asks its caller to wait.
struct NamedWaits {
    /// A reset that is further away than this is taken for a mistake, or for a unit that pace does not know.
    static let furthestReset = Time.seconds(32 * 86400)
    private static let longestWait = 366.0 * 86400

    /// The wait in a `Retry-After` header or one of its variants.
    let retryAfter: Time?
    /// The time until every quota that is used up has been reset.
    let quotaReset: Time?
    /// A reset, as it was written, that has been ignored because it is too far away.
    let ignoredReset: String?
    /// The wait in an unofficial header, and the soonest reset of a quota whose remainder is not told. Servers send these
    /// with ordinary answers too, so they count only after a refusal.
    private let unofficialRetry: Time?
    private let uncountedReset: Time?

    /// - Parameter now: The time since 1970.
    init(in response: Response, at now: Time) {
        let headers = response.headers
        // A response from a cache tells of the quota as it was when somebody else asked.
        let isCached = headers["age"].flatMap(Double.init(header:)) ?? 0 > 0
        let date = headers["date"].flatMap { Time(date: $0.utf8) }
        retryAfter =
            isCached && response.status == 200 ? nil : Self.secondsToRetry(in: headers, at: date ?? now).map(Self.wait)

        // The server's date is cut to the second, so our own clock is the better one as long as the two agree.
        let clocksAgree = date.map { ($0..<$0 + .seconds(2)).contains(now) } ?? true
        let present = clocksAgree ? now : date ?? now
        let resets = QuotaHeaders(isCached ? [:] : headers).resetsOfUsedUpQuotas.compactMap { text in
            Self.seconds(untilReset: text, from: present.seconds).map { (text: text, wait: Self.wait(seconds: $0)) }
        }
        quotaReset = resets.map(\.wait).filter { $0 <= Self.furthestReset }.max()
        ignoredReset = resets.first { $0.wait > Self.furthestReset }?.text

        func soonestWait(in texts: [String]) -> Time? {
            texts.compactMap { Self.seconds(untilReset: $0, from: present.seconds).map(Self.wait) }
                .filter { $0 > .zero && $0 <= Self.furthestReset }.min()
        }
        let isError = response.status ?? 400 >= 400
        unofficialRetry = soonestWait(in: Response.unofficialRetryHeaders.compactMap { headers[$0] })
        uncountedReset = isError ? soonestWait(in: QuotaHeaders(headers).resetsOfUncountedQuotas) : nil
    }

    /// The wait before a request that was turned away is made again.
    var afterRefusal: Time? {
        let named = retryAfter == .zero ? nil : retryAfter
        return named ?? unofficialRetry ?? quotaReset ?? retryAfter ?? uncountedReset
    }

    private static func secondsToRetry(in headers: [String: String], at now: Time) -> Double? {
        for name in ["retry-after-ms", "x-ms-retry-after-ms"] {
            if let milliseconds = headers[name].flatMap(Double.init(header:)) { return milliseconds / 1000 }
        }
        guard let text = headers["retry-after"] else { return nil }
        return Double(header: text).map { seconds(until: $0, from: now.seconds) }
            ?? Time(date: text.utf8).map { ($0 - now).seconds }
    }

    private static func seconds(untilReset text: String, from present: Double) -> Double? {
        guard let number = Double(header: text) else {
            return Time(date: text.utf8).map { $0.seconds - present } ?? seconds(inDuration: text)
        }
        return seconds(until: number, from: present)
    }

    /// A number from 10^9 on is a time since 1970, and its size tells its unit: seconds, milliseconds, microseconds or
    /// nanoseconds. A smaller number is a wait in seconds.
    private static func seconds(until number: Double, from present: Double) -> Double {
        guard let perSecond = [1e9, 1e6, 1e3, 1].first(where: { number / $0 >= 1e9 }) else { return number }
        return number / perSecond - present
    }

    /// Reads `6m0s` or `12ms`.
    private static func seconds(inDuration text: String) -> Double? {
        var rest = text[...]
        var sum: Double?
        while !rest.isEmpty {
            let digits = rest.prefix { !$0.isLetter }
            let name = rest[digits.endIndex...].prefix(while: \.isLetter)
            guard let number = Double(header: digits),
                let unit = Time.units.first(where: { $0.names.split(separator: " ").contains(name) })
            else { return nil }
            sum = (sum ?? 0) + number * Double(unit.nanoseconds) / 1e9
            rest = rest[name.endIndex...]
        }
        return sum
    }

    static func wait(seconds: Double) -> Time {
        .microseconds(Int((min(max(seconds, 0), longestWait) * 1e6).rounded()))
    }
}
