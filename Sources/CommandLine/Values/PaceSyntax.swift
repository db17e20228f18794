import Timing
import Units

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
        if let advice = Self.adviceOnCalendar(in: text) { throw ValueError(reason: advice) }
        let period: Time
        do {
            period = try Time(parsing: text, part: text[slash...].dropFirst(), impliesOne: true)
        } catch {
            throw error.isUnrecognized ? unrecognized : error
        }
        guard amount.value.numerator > 0 else {
            throw ValueError(reason: "would let nothing through; give more than 0")
        }
        guard period > .zero else { throw ValueError(reason: "has no period; write one after the slash, as in 30/m") }
        guard amount.value.denominator <= Time.longestAllowed.nanoseconds / period.nanoseconds else {
            throw ValueError(
                reason: "needs a period of more than 366 days to make its count a whole number; round the count")
        }
        self.init(Int(amount.value.numerator), amount.unit, per: period * Int(amount.value.denominator))
    }
}

extension Pace {
    init(parsing text: String) throws(ValueError) {
        do {
            self = text.contains("/") ? .rate(try Quota(parsing: text)) : .interval(try Time(parsing: text))
        } catch {
            throw error.rewording(unrecognizedAs: "is not a pace; write an interval like 1s or a rate like 30/m")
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
            do {
                self = text == "poisson" ? .poisson : .upTo(try Time(parsing: text))
            } catch {
                throw error.rewording(unrecognizedAs: "is not a jitter; write a duration like 250ms, 20%, or poisson")
            }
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

extension Ramp.Stage {
    /// Reads a stage such as `1m=100/s` or `30s=off`.
    init(parsing text: String) throws(ValueError) {
        let (length, pace) = try text.splitBeforePace(like: "1m=100/s or 30s=off")
        do {
            self.init(length: try Time(parsing: length), pace: pace)
        } catch {
            throw error.rewording(unrecognizedAs: "does not begin with a duration; write a stage like 1m=100/s")
        }
    }
}

extension Timetable.Entry {
    /// Reads an entry such as `08:00=1/s` or `18:00:30=off`.
    init(parsing text: String) throws(ValueError) {
        let (time, pace) = try text.splitBeforePace(like: "08:00=1/s or 18:00=off")
        let parts = time.split(separator: ":", omittingEmptySubsequences: false)
        let numbers = parts.compactMap { $0.count <= 2 && $0.allSatisfy(\.isDigit) ? Int($0) : nil }
        guard (2...3).contains(parts.count), numbers.count == parts.count,
            parts.dropFirst().allSatisfy({ $0.count == 2 }),
            zip(numbers, [24, 60, 60]).allSatisfy(<)
        else {
            throw ValueError(reason: "does not begin with a time of day; write HH:MM or HH:MM:SS, from 00:00 to 23:59")
        }
        self.init(time: zip(numbers, [3600, 60, 1]).map(*).reduce(0, +), pace: pace)
    }
}

extension String {
    /// Splits a text at its equals sign, after which stands a pace or `off`.
    fileprivate func splitBeforePace(like example: String) throws(ValueError) -> (before: String, pace: Pace?) {
        let parts = split(separator: "=").map(String.init)
        guard parts.count == 2 else {
            throw ValueError(reason: "needs an equals sign before its pace, as in \(example)")
        }
        guard !parts[1].isBareNumber || parts[1] == "0" else {
            throw ValueError(
                reason: "has a pace without a unit; write \(parts[1])/s for a rate, or \(parts[1])s for a gap")
        }
        do {
            return (parts[0], parts[1] == "off" ? nil : try Pace(parsing: parts[1]))
        } catch {
            throw error.rewording(unrecognizedAs: "does not end in a pace or in off; write it like \(example)")
        }
    }
}
