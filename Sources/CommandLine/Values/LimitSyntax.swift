import Platform
import Timing
import Units

extension Quota {
    private static let longPeriods: [Substring: Time] = ["week": Periods.week, "month": Periods.month]

    /// Reads the value of --limit: a rate, or a rate and the zone whose calendar its periods follow, as in `1000/d@UTC`.
    init(parsingLimit text: String) throws(ValueError) {
        guard let at = text.firstIndex(of: "@") else {
            try self.init(parsing: text)
            return
        }
        let parts = text[..<at].split(separator: "/", maxSplits: 1, omittingEmptySubsequences: false)
        let longPeriod = parts.count == 2 ? Self.longPeriod(named: parts[1]) : nil
        try self.init(parsing: longPeriod == nil ? String(text[..<at]) : parts[0] + "/s")
        guard try Amount(parsing: parts[0], of: text, unit: .records)?.value.denominator == 1 else {
            throw ValueError(reason: "has a fraction; a period of the calendar needs a whole count")
        }
        let name = String(text[at...].dropFirst())
        guard let zone = name == "local" ? Zone.local : Zone(inDatabase: name) else {
            let advice = "write UTC, local or a name like America/Los_Angeles, or install the zone files"
            throw ValueError(
                reason: name == "local"
                    ? "needs the local zone: \(Zone.complaintAboutTZ)"
                    : "names no time zone that this machine knows; \(advice)")
        }
        guard longPeriod != nil || period <= .seconds(86400),
            let periods = Periods(longPeriod ?? period, in: zone, named: name)
        else {
            throw ValueError(
                reason:
                    "has no period of the calendar; write week, month, or a duration that divides a day, like 5m, 6h or d"
            )
        }
        (period, self.periods) = (periods.length, periods)
    }

    /// What to write instead of a rate that makes sense only with a calendar, or has a calendar where none can be.
    static func adviceOnCalendar(in text: String) -> String? {
        if text.contains("@") {
            return "has a time zone, which only --limit and --key-limit can have; write --limit \(text)"
        }
        guard let slash = text.firstIndex(of: "/"), let length = longPeriod(named: text[slash...].dropFirst()) else {
            return nil
        }
        let days = length == Periods.week ? "7d" : "30d"
        return
            "needs a time zone; write --limit \(text)@UTC to follow the calendar, or \(text[...slash])\(days) to slide"
    }

    private static func longPeriod(named name: Substring) -> Time? {
        longPeriods[name.dropFirst(name.first == "1" ? 1 : 0).lowercased()[...]]
    }
}
