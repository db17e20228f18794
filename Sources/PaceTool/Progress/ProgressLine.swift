/// What the progress display says, fitted to a width.
struct ProgressLine {
    var counts: Ledger.Counts
    var rate: Double
    /// How full the buffer is, from 0 to 1.
    var fill: Double
    var isPaused = false
    var next: Duration?
    /// How much of the input is behind us, from 0 to 1, and how long the rest will take.
    var done: Double?
    var remaining: Duration?

    /// Parts are shortened, and then left out from the least useful on, until the rest fits.
    func fitted(to width: Int) -> String {
        for isTerse in [false, true] {
            var parts = parts(isTerse: isTerse)
            while true {
                let text = parts.map(\.text).joined(separator: isTerse ? " " : "  ")
                if let done, width - text.count >= 12 {
                    return Self.gauge(done, width: min(width - text.count - 3, 60)) + " " + text
                }
                if text.count <= width { return text }
                guard isTerse, let least = parts.indices.min(by: { parts[$0].worth < parts[$1].worth }) else { break }
                parts.remove(at: least)
            }
        }
        return ""
    }

    /// For a log, where there is no width to keep to and no use for bars.
    var plain: String {
        parts(isTerse: false).map(\.text).joined(separator: ", ")
    }

    private func parts(isTerse: Bool) -> [(text: String, worth: Int)] {
        func amount(_ count: Int) -> String { isTerse ? Double(count).rough : "\(count)" }
        let gauge = Self.gauge(fill, width: isTerse ? 3 : 5)
        let parts: [(String?, Int)] = [
            (done.map { "\(Int($0 * 100))%" }, 5),
            (remaining.map { "ETA \($0.rough)" }, 6),
            ("\(amount(counts.released)) \(isTerse ? "out" : "released")", 7),
            (rate.roughRate, 2),
            (isTerse ? gauge : "\(gauge) \(counts.waiting) waiting", 1),
            (isTerse && counts.dropped == 0 ? nil : "\(amount(counts.dropped)) \(isTerse ? "drop" : "dropped")", 4),
            (counts.failed == 0 ? nil : "\(amount(counts.failed)) failed", 4),
            isPaused
                ? ("paused", 8) : (next.map { "next \($0 < .seconds(60) ? $0.seconds.fixed(1) + "s" : $0.rough)" }, 3),
        ]
        return parts.compactMap { text, worth in text.map { ($0, worth) } }
    }

    private static func gauge(_ share: Double, width: Int) -> String {
        let filled = Int((min(share, 1) * Double(width)).rounded())
        return "[" + String(repeating: "#", count: filled) + String(repeating: ".", count: width - filled) + "]"
    }
}
