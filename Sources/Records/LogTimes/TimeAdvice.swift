/// Works out the options that make a replay use a time that pace would not choose by itself. Each set of options is
/// tried on the sample, and is offered only if it finds the candidate's times.
struct TimeAdvice {
    let sample: [[UInt8]]
    let speed: Double

    /// The end of a sentence about a candidate, with what to type for each way in which the candidate can be read.
    func ways(toTake time: TimeEvidence) -> String {
        let ways = readings(of: time).map { "\($0.meaning)(to use it: \($0.options))" }
        return ways.isEmpty ? "" : " " + ways.joined(separator: " or ")
    }

    private func readings(of time: TimeEvidence) -> [(meaning: String, options: String)] {
        if isSeriesOfGaps(time) {
            guard let options = options(for: time, pattern: "delta") else { return [] }
            return [("but may be the seconds since the record before ", options)]
        }
        let patterns = time.example.text.withUnsafeBytes { time.reader.patterns(for: time.example.found, in: $0) }
        let choices = zip(time.reader.patterns, patterns).compactMap { reading, pattern -> String? in
            var format = time.reader.format
            format.readings = [reading]
            guard let meant = TimeEvidence(format, at: time.reader.place, in: sample) else { return nil }
            return options(for: meant, pattern: pattern) ?? options(for: meant, pattern: pattern + "%z")
        }
        // A whole number of fewer than 13 digits may count seconds or milliseconds. The length of a longer number
        // shows its unit.
        let isUnitUnknown = time.kind == .number && time.isBareNumber && time.example.found.range.count < 13
        guard isUnitUnknown, let options = choices.first else { return choices.map { ("", $0) } }
        let thousandfold = Int(exactly: speed * 1000).map(String.init) ?? "\(speed * 1000)"
        return [("of seconds ", options), ("of milliseconds ", "\(options) --speed \(thousandfold)")]
    }

    /// Whether the values look like the gaps between records. Gaps go up and down, and are small. Times that are merely
    /// out of order also go up and down, but are large compared with their differences.
    func isSeriesOfGaps(_ time: TimeEvidence) -> Bool {
        guard !time.rises, time.reader.patterns.first?.source == "%s" else { return false }
        let times = time.times.compactMap { $0 }
        let first = Double(String(decoding: time.example.text[time.example.found.range], as: UTF8.self)) ?? .infinity
        let spread = (times.max() ?? .zero) - (times.min() ?? .zero)
        return first < max(60, 2 * (spread / .seconds(1)))
    }

    /// Returns the first set of options that finds the candidate's times. It tries the pattern alone, then the pattern
    /// after the word that precedes the time, and then the pattern in a field.
    private func options(for time: TimeEvidence, pattern: String) -> String? {
        let before = time.example.text[..<time.example.found.range.lowerBound]
        let word = before.suffix(before.reversed().prefix { !$0.isOne(of: " \t,{%'") && !$0.isDigit }.count)
        var trials: [(pattern: String, field: Field?)] = []
        if case .field(let field) = time.reader.place {
            trials.append((pattern, field))
        } else {
            if before.isEmpty || pattern == "delta" { trials.append((pattern, nil)) }
            if !word.isEmpty, pattern != "delta" { trials.append((String(systemBytes: word) + pattern, nil)) }
            let number = time.example.text.withUnsafeBytes(Cells(separator: nil).ranges)
                .count { $0.lowerBound <= before.count }
            let field = Field(.number(max(number, 1)), typed: "\(number)", cells: Cells(separator: nil))
            trials.append((pattern, field))
        }
        guard let (pattern, field) = trials.first(where: { finds(time, by: $0.pattern, in: $0.field) }) else {
            return nil
        }
        let place = field.map { "--time-field \($0) " } ?? ""
        let separator = field?.cells.separator.map { "--field-separator \(String(systemBytes: $0).quoted) " } ?? ""
        return "\(place)\(separator)--time-format \(pattern == "delta" ? pattern : pattern.quoted)"
    }

    private func finds(_ time: TimeEvidence, by pattern: String, in field: Field?) -> Bool {
        guard let format = pattern == "delta" ? .delta : TimePattern(pattern).map(TimeFormat.init),
            var reader = TimeChoice(sample: sample, format: format, field: field).reader
        else { return false }
        var original = time.reader
        return sample.allSatisfy { text in
            text.withUnsafeBytes { text in
                let found = reader.read(text)
                let meant = original.read(text)
                return format.isDelta ? found?.range == meant?.range : found?.time == meant?.time
            }
        }
    }
}
