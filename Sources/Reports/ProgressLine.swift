import Messages
import Pacing
import Units

/// What the progress display says, fitted to a width.
package struct ProgressLine {
    var counts: Ledger.Counts
    /// Records per second, or bytes per second if `bytesReleased` is given.
    var rate: Double
    /// How full the buffer is, from 0 to 1.
    var fill: Double
    /// The current pace, and how far the output is behind the input. They are shown only when the user steers by
    /// keyboard.
    package var steered: (tempo: String, lag: Time?)?
    var isPaused = false
    var hold: Time?
    /// How many commands run at once, if refusals have ever lowered that number.
    var jobs: Int?
    var next: Time?
    /// How much of the input is done, from 0 to 1, and how long the rest will take.
    var done: Double?
    package internal(set) var remaining: Time?
    /// About how many records of the input are left, whether or not this run will get to them.
    package internal(set) var recordsLeft: Int?
    /// It is given only if the pace counts bytes.
    var bytesReleased: Int?
    /// Whether each byte is a record, so that all counts are sizes.
    var copiesBytes = false
    var presentRate: PresentRate?

    private enum Detail: CaseIterable {
        case full
        case brief
        case terse
    }

    package var withoutEstimate: ProgressLine {
        var line = self
        (line.done, line.remaining) = (nil, nil)
        return line
    }

    /// Parts are shortened to make room for the bar, and then left out, the least useful first.
    func fitted(to width: Int) -> String {
        for detail in Detail.allCases {
            let text = parts(detail).map(\.text).joined(separator: detail == .terse ? " " : "  ")
            let room = width - text.count
            if let done, room >= 12 { return Self.gauge(done, width: min(room - 3, 60)) + " " + text }
            if done == nil, room >= 0 { return text }
        }
        var parts = parts(.terse)
        var text: String { parts.map(\.text).joined(separator: " ") }
        while text.count > width, let least = parts.indices.min(by: { parts[$0].priority < parts[$1].priority }) {
            parts.remove(at: least)
        }
        return text
    }

    /// For a log, where there is no width to keep to and no use for bars.
    var plain: String {
        parts(.full).map(\.text).joined(separator: ", ")
    }

    private func parts(_ detail: Detail) -> [(text: String, priority: Int)] {
        let isTerse = detail == .terse
        func amount(_ count: Int) -> String {
            if copiesBytes { return Double(count).roughSize }
            return isTerse ? Double(count).rough : "\(count)"
        }
        let gauge = Self.gauge(fill, width: isTerse ? 3 : 5)
        let bufferText = detail == .full ? "\(gauge) \(amount(counts.waiting)) waiting" : gauge
        let droppedText = "\(amount(counts.dropped)) \(isTerse ? "drop" : "dropped")"
        let lag: Time? = steered?.lag
        let lagText: String = lag.map { $0 < .seconds(1) ? "0s" : $0.rough } ?? "0s"
        let nextText: String? = next.map { "next \($0 < .seconds(60) ? $0.seconds.fixed(1) + "s" : $0.rough)" }
        let parts: [(String?, Int)] = [
            (steered?.tempo, 10),
            (presentRate.map { "pace \($0.text)" }, 6),
            (done.map { "\(Int($0 * 100))%" }, 5),
            (remaining.map { "ETA \($0.rough)" }, 6),
            ("\(amount(counts.released)) \(isTerse ? "out" : "released")", 7),
            (copiesBytes ? nil : bytesReleased.map { Double($0).roughSize }, 7),
            (bytesReleased == nil ? rate.roughRate : rate.roughSize + "/s", 2),
            steered != nil ? ("\(amount(counts.waiting)) waiting", 9) : (bufferText, 1),
            (steered == nil ? nil : "\(lagText) behind", 8),
            ((isTerse || copiesBytes) && counts.dropped == 0 ? nil : droppedText, 4),
            (jobs.map { "jobs \($0)" }, 6),
            (hold.map { "held \($0.rough)" }, 8),
            (counts.failed == 0 ? nil : "\(amount(counts.failed)) failed", 4),
            isPaused ? ("paused", 11) : (nextText, 3),
            (steered != nil && detail == .full ? "? for keys" : nil, 0),
        ]
        return parts.compactMap { text, priority in text.map { ($0, priority) } }
    }

    private static func gauge(_ share: Double, width: Int) -> String {
        let filled = Int((min(share, 1) * Double(width)).rounded())
        return "[" + String(repeating: "#", count: filled) + String(repeating: ".", count: width - filled) + "]"
    }
}
