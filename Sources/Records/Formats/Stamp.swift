import Units

/// The ways in which a stamp can show a time.
package enum StampStyle: Equatable, Sendable {
    case iso
    case utc
    case epoch
    case elapsed
    case delta
    case pattern(StampPattern)

    package static let named: KeyValuePairs<String, StampStyle> = [
        "iso": .iso, "utc": .utc, "epoch": .epoch, "elapsed": .elapsed, "delta": .delta,
    ]
}

/// Which moments of a record are stamped.
package enum StampedMoments: String, CaseIterable, Sendable {
    case release
    case arrival
    case both
}

/// Writes one column of stamps, and remembers the previous moment for the `delta` style.
final class Stamp {
    private let style: StampStyle
    private let calendar: any TimeOfDay
    private var previous = Time.zero

    init(_ style: StampStyle, calendar: any TimeOfDay) {
        self.style = style
        self.calendar = calendar
    }

    func append(_ moment: Time, to output: inout [UInt8]) {
        switch style {
        case .iso:
            let time = calendar.wallTime(at: moment)
            output.append(date: time, zoneOffset: calendar.zoneOffset(atSecond: time.wholeSeconds), decimals: 3)
        case .utc: output.append(date: calendar.wallTime(at: moment), zoneOffset: nil, decimals: 3)
        case .epoch: output.append(seconds: calendar.wallTime(at: moment))
        case .elapsed: output.append(seconds: moment)
        case .delta: output.append(seconds: max(moment - previous, .zero))
        case .pattern(let pattern): pattern.append(calendar.wallTime(at: moment), calendar: calendar, to: &output)
        }
        previous = moment
    }
}
