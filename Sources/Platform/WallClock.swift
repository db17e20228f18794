import Flow
import Libc
import Units

/// Converts the scheduler's times to the time of day, in the time zone that TZ names.
package final class WallClock {
    private let scheduler: any Scheduler
    /// The wall time at which the scheduler's clock read zero.
    private var origin = Time.zero
    private let isVirtual: Bool
    private var cached: (second: Int, fields: tm)?

    /// - Parameter isVirtual: Whether the scheduler runs ahead of the real time. Its present then counts as now.
    package init(for scheduler: any Scheduler, isVirtual: Bool = false) {
        self.scheduler = scheduler
        self.isVirtual = isVirtual
        if isVirtual { origin = Self.now - scheduler.now }
    }

    /// The time since 1970.
    package static var now: Time { Time(clock: CLOCK_REALTIME) }

    package func wallTime(at moment: Time) -> Time {
        guard !isVirtual else { return origin + moment }
        // Two clocks cannot be read at the same instant, so each measurement of the origin differs slightly. The origin
        // is kept until the wall clock is set, so that the gaps between time stamps are the scheduler's own.
        let before = scheduler.now
        let wall = Self.now
        let after = scheduler.now
        let tolerance = Time.microseconds(100)
        let wasClockSet = origin < wall - after - tolerance || origin > wall - before + tolerance
        if wasClockSet { origin = wall - after }
        return origin + moment
    }

    package func zoneOffset(atSecond second: Int) -> Int {
        fields(atSecond: second).tm_gmtoff
    }

    package func format(second: Int, pattern: [UInt8]) -> [UInt8] {
        var fields = fields(atSecond: second)
        // `strftime` returns 0 both for an empty result and for one that does not fit. With a leading space, the result
        // is never empty.
        let marked = ([UInt8(ascii: " ")] + pattern).cString
        for size in sequence(first: 128, next: { $0 < 1 << 26 ? $0 * 2 : nil }) {
            var text = [CChar](repeating: 0, count: size)
            let count = strftime(&text, size, marked, &fields)
            if count > 0 { return text[1..<count].map(UInt8.init(truncatingIfNeeded:)) }
        }
        return []
    }

    private func fields(atSecond second: Int) -> tm {
        if let cached, cached.second == second { return cached.fields }
        var time = time_t(second)
        var fields = tm()
        localtime_r(&time, &fields)
        cached = (second, fields)
        return fields
    }
}

extension Time {
    init(clock: clockid_t) {
        var time = timespec()
        clock_gettime(clock, &time)
        self = .seconds(time.tv_sec) + .nanoseconds(time.tv_nsec)
    }
}
