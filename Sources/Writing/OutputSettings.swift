import Messages
import Platform
import Records

package struct OutputSettings {
    /// The style of the timestamps, or `nil` to write the records without timestamps.
    package var stamp: StampStyle? = .iso
    package var stampedMoments = StampedMoments.release
    package var isJSON = false
    /// Whether JSON output includes each record's key and the number of drops.
    package var showsNotes = false
    /// Whether records have costs, which JSON output then includes.
    package var showsUnits = false
    package var isLockstep = false
    package var table: Table?
    /// It is `nil` unless text is written to the controlling terminal.
    package var colours: TerminalColours?

    package init() {}

    /// The options that give output of this form, in one fixed spelling.
    package var spelled: String {
        guard !isJSON else { return "--json" }
        guard let stamp else { return "-p" }
        let format =
            if case .pattern(let pattern) = stamp { String(systemBytes: pattern.source).quoted } else {
                StampStyle.named.first { $0.value == stamp }?.key ?? ""
            }
        return "-t \(format)" + (stampedMoments == .release ? "" : " --timestamp-at \(stampedMoments.rawValue)")
    }

    package func makeFormat(calendar: any TimeOfDay) -> any RecordFormat {
        if let json = makeJSON(calendar: calendar) { return json }
        let format: any RecordFormat = makeStamps(calendar: calendar, table: table) ?? PlainFormat(table: table)
        return colours.map { ColourKeepingFormat(format, colours: $0) } ?? format
    }

    package func makeJSON(calendar: any TimeOfDay) -> JSONFormat? {
        isJSON ? JSONFormat(calendar: calendar, showsNotes: showsNotes, showsUnits: showsUnits) : nil
    }

    package func makeStamps(calendar: any TimeOfDay, table: Table? = nil) -> StampedFormat? {
        stamp.map { StampedFormat($0, at: stampedMoments, calendar: calendar, table: table) }
    }
}

extension WallClock: TimeOfDay {}
