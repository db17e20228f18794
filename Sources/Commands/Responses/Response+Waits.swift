/// How long a response asks its caller to wait. `now` is the time since 1970.
extension Response {
    private static let longestWait = 366.0 * 86400

    /// The wait that it names for a request that was turned away.
    func namedWait(at now: Duration) -> Duration? {
        headers["retry-after-ms"].flatMap(Self.number).map { Self.wait(seconds: $0 / 1000) }
            ?? headers["retry-after"].flatMap(Self.number).map(Self.wait)
            ?? headers["retry-after"].flatMap { Duration(date: $0.utf8) }.map {
                Self.wait(seconds: ($0 - (date ?? now)).seconds)
            }
            ?? quotaReset(at: now)
    }

    /// The time until every quota that is used up has been reset.
    func quotaReset(at now: Duration) -> Duration? {
        (headers.flatMap(resets) + structuredResets).compactMap { wait(forReset: $0, at: now) }.max()
    }

    private var date: Duration? { headers["date"].flatMap { Duration(date: $0.utf8) } }

    /// The resets that belong to one header, if that says that nothing remains. It may list several quotas.
    private func resets(for name: String, _ value: String) -> [String] {
        guard name.isAboutRateLimit, let word = name.range(ofWord: "remaining"),
            let reset = ["reset-after", "reset"].lazy.compactMap({
                headers[name[..<word.lowerBound] + $0 + name[word.upperBound...]]
            }).first
        else { return [] }
        let remaining = value.split(separator: ",")
        let resets = remaining.count == 1 ? [reset[...]] : reset.split(separator: ",")
        return zip(remaining, resets).filter { Self.number($0.0.prefix { $0 != ";" }) == 0 }.map { String($0.1) }
    }

    /// Those of `RateLimit: "name";r=0;t=30`, and of its forerunner `RateLimit: remaining=0, reset=30`.
    private var structuredResets: [String] {
        guard let header = headers["ratelimit"] else { return [] }
        return (header.split(separator: ",").map { ($0, "r", "t") } + [(header[...], "remaining", "reset")]).compactMap
        { item, remaining, reset in
            let pairs = item.filter { $0 != " " }.split { $0 == ";" || $0 == "," }.map { $0.split(separator: "=") }
            let value = { (name: String) in pairs.first { $0.count == 2 && $0[0] == name }?[1] }
            return value(remaining).flatMap(Self.number) == 0 ? value(reset).map(String.init) : nil
        }
    }

    private func wait(forReset text: String, at now: Duration) -> Duration? {
        // The server's date is cut to the second, so our own clock is the better one as long as the two agree.
        let present = (date.flatMap { ($0..<$0 + .seconds(2)).contains(now) ? nil : $0 } ?? now).seconds
        guard let number = Self.number(text) else {
            return (Duration(date: text.utf8).map { $0.seconds - present } ?? Self.seconds(inDuration: text)).map(
                Self.wait)
        }
        return Self.wait(seconds: number >= 1e12 ? number / 1000 - present : number >= 1e9 ? number - present : number)
    }

    /// Reads `6m0s` or `12ms`.
    private static func seconds(inDuration text: String) -> Double? {
        var (rest, sum) = (text[...], Double?.none)
        while !rest.isEmpty {
            let digits = rest.prefix { !$0.isLetter }
            let name = rest[digits.endIndex...].prefix(while: \.isLetter)
            guard let number = number(digits),
                let unit = Duration.units.first(where: { $0.names.split(separator: " ").contains(name) })
            else { return nil }
            (rest, sum) = (rest[name.endIndex...], (sum ?? 0) + number * Double(unit.nanoseconds) / 1e9)
        }
        return sum
    }

    private static func number(_ text: some StringProtocol) -> Double? {
        let digits = Array(text.utf8).trimmed
        return digits.allSatisfy { $0.isDigit || $0 == UInt8(ascii: ".") }
            ? Double(String(decoding: digits, as: UTF8.self)) : nil
    }

    private static func wait(seconds: Double) -> Duration {
        .microseconds(Int((min(max(seconds, 0), longestWait) * 1e6).rounded()))
    }
}
