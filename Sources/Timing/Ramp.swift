import Units

/// A rate that moves in straight lines from one pace to the next, on a clock that can be stopped.
///
/// The area under the rate is the amount that may be released, so a ramp converts between times and areas. It is a class
/// only so that the schedules of many keys can share it; it never changes.
package final class Ramp: Equatable, Sendable {
    package struct Stage: Equatable, Sendable {
        package let length: Time
        /// The pace at the end of the stage. `nil` is a rate of nothing, and ends the ramp.
        package let pace: Pace?

        package init(length: Time, pace: Pace?) {
            self.length = length
            self.pace = pace
        }
    }

    /// One straight line of the rate. Times are seconds on the clock of the ramp.
    private struct Line: Equatable {
        let start: Double
        let rate: Double
        let slope: Double
        let areaBefore: Double
    }

    private struct Clock: Equatable {
        /// The moment of the run at which the clock read zero.
        let origin: Time
        let stoppedAt: Time?
        /// The area that had built up at the starting rate before the clock was first started.
        let areaAtOrigin: Double
    }

    let measure: Cost.Measure
    /// The first line also covers all earlier times, and the last line goes on for ever. Both are level.
    private let lines: [Line]
    private let clock: Clock?

    /// A new ramp stays at `pace` until its clock is started.
    package convenience init(from pace: Pace, through stages: [Stage]) {
        var lines = [Line(start: 0, rate: pace.quota.perSecond, slope: 0, areaBefore: 0)]
        var last = lines[0]
        for stage in stages {
            let length = stage.length.seconds
            let rate = stage.pace?.quota.perSecond ?? 0
            if length > 0 {
                let slope = (rate - last.rate) / length
                lines.append(Line(start: last.start, rate: last.rate, slope: slope, areaBefore: last.areaBefore))
            }
            let area = last.areaBefore + (last.rate + rate) / 2 * length
            last = Line(start: last.start + length, rate: rate, slope: 0, areaBefore: area)
        }
        self.init(measure: pace.quota.measure, lines: lines + [last], clock: nil)
    }

    private init(measure: Cost.Measure, lines: [Line], clock: Clock?) {
        self.measure = measure
        self.lines = lines
        self.clock = clock
    }

    package static func == (one: Ramp, other: Ramp) -> Bool {
        one.lines == other.lines && one.clock == other.clock
    }

    package var isRunning: Bool { clock != nil && clock?.stoppedAt == nil }

    /// Returns this ramp with its clock started or stopped at `now`.
    package func running(_ isRunning: Bool, from now: Time) -> Ramp {
        let reading = clock.map { ($0.stoppedAt ?? now) - $0.origin } ?? .zero
        let changed = Clock(
            origin: now - reading, stoppedAt: isRunning ? nil : now, areaAtOrigin: clock?.areaAtOrigin ?? area(at: now))
        return Ramp(measure: measure, lines: lines, clock: changed)
    }

    /// When the rate has slowed to nothing, if it ever does and the clock is running.
    package var end: Time? {
        guard isRunning, let last = lines.last, last.rate == 0 else { return nil }
        return moment(ofReading: last.start)
    }

    /// The amount for each second.
    package func rate(at now: Time) -> Double {
        let (line, elapsed) = place(of: now)
        return max(line.rate + line.slope * elapsed, 0)
    }

    func area(at now: Time) -> Double {
        let (line, elapsed) = place(of: now)
        return (clock?.areaAtOrigin ?? 0) + line.areaBefore + (line.rate + line.slope * elapsed / 2) * elapsed
    }

    /// When the area is reached. An area that the ramp never reaches gives a time just after its end.
    func time(ofArea area: Double) -> Time {
        guard let clock else { return moment(ofReading: area / lines[0].rate) }
        let area = area - clock.areaAtOrigin
        let line = lines.last { $0.areaBefore <= area } ?? lines[0]
        guard line.rate > 0 else { return moment(ofReading: line.start + 1) }
        let rest = area - line.areaBefore
        // This form of the quadratic formula also holds for a level line, and loses no precision near one.
        let root = max(line.rate * line.rate + 2 * line.slope * rest, 0).squareRoot()
        return moment(ofReading: line.start + 2 * rest / (line.rate + root))
    }

    private func place(of now: Time) -> (line: Line, elapsed: Double) {
        guard let clock else { return (lines[0], now.seconds) }
        let reading = (min(now, clock.stoppedAt ?? now) - clock.origin).seconds
        let line = lines.last { $0.start <= reading } ?? lines[0]
        return (line, reading - line.start)
    }

    private func moment(ofReading seconds: Double) -> Time {
        (clock?.origin ?? .zero) + .seconds(seconds)
    }
}
