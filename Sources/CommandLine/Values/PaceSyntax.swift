import Timing

extension Quota {
    /// Reads a rate such as `30/m`, `5/2s` or `1MiB/s`. If the count is a fraction, the count and the period are
    /// multiplied until the count is whole, so `2.5/s` becomes `5/2s`.
    /// - Parameter unit: What the rate counts if its number does not end in `B` or `units`.
    init(parsing text: String, unit: Cost.Measure = .records) throws(ValueError) {
        let unrecognized = ValueError(
            reason: "is not a rate; write one like 30/m, 5/2s or 960B/s", isUnrecognized: true)
        guard let slash = text.firstIndex(of: "/"),
            let amount = try Amount(parsing: text[..<slash], of: text, unit: unit)
        else { throw unrecognized }
        let period: Duration
        do {
            period = try Duration(parsing: text, part: text[slash...].dropFirst(), impliesOne: true)
        } catch {
            throw error.isUnrecognized ? unrecognized : error
        }
        guard amount.value.numerator > 0 else {
            throw ValueError(reason: "would let nothing through; give more than 0")
        }
        guard period > .zero else { throw ValueError(reason: "has no period; write one after the slash, as in 30/m") }
        guard amount.value.denominator <= Duration.longestAllowed.attoseconds / period.attoseconds else {
            throw ValueError(
                reason: "needs a period of more than 366 days to make its count a whole number; round the count")
        }
        self.init(Int(amount.value.numerator), amount.unit, per: period * Int(amount.value.denominator))
    }
}

extension Pace {
    init(parsing text: String) throws(ValueError) {
        do {
            self = text.contains("/") ? .rate(try Quota(parsing: text)) : .interval(try Duration(parsing: text))
        } catch {
            guard error.isUnrecognized else { throw error }
            throw ValueError(
                reason: "is not a pace; write an interval like 1s or a rate like 30/m", isUnrecognized: true)
        }
    }

    /// Reads the value of -L: a size for each second, such as `100k`, or a whole rate, such as `1MB/s`. As in pv, `0`
    /// means no limit.
    init(parsingByteRate text: String) throws(ValueError) {
        guard text != "0" else {
            self = .interval(.zero)
            return
        }
        let unrecognized = ValueError(reason: "is not a rate in bytes; write one like 100k, 1M or 1MB/s")
        do {
            self = .rate(try Quota(parsing: text.contains("/") ? text : text + "/s", unit: .bytes))
        } catch {
            throw error.isUnrecognized ? unrecognized : error
        }
        guard quota.measure == .bytes else { throw unrecognized }
    }
}

extension Jitter {
    init(parsing text: String) throws(ValueError) {
        guard text.last == "%" else {
            self = .upTo(try Duration(parsing: text))
            return
        }
        var rest = text[...]
        guard let percent = try ExactNumber.take(from: &rest, of: text)?.approximation, rest == "%", percent <= 1000
        else {
            throw ValueError(reason: "is not a percentage of the wait; write one like 20%, up to 1000%")
        }
        self = .shareOfWait(percent / 100)
    }
}

extension Double {
    init(speed text: String) throws(ValueError) {
        var rest = text[...]
        guard let speed = try ExactNumber.take(from: &rest, of: text)?.approximation, rest == "" || rest == "x",
            (1e-6...1e9).contains(speed)
        else {
            throw ValueError(reason: "is not a speed; write a factor like 10 or 0.5, from 0.000001 to 1000000000")
        }
        self = speed
    }
}
