import Platform
import Records

package struct OutputSettings {
    /// The style of the timestamps, or `nil` to write the records without timestamps.
    package var stamp: StampStyle? = .iso
    package var stampedMoments = StampedMoments.release
    package var isJSON = false
    /// Whether JSON output includes each record's key and the number of drops.
    package var showsNotes = false
    package var isLockstep = false
    package var table: Table?

    package init() {}

    package func makeFormat(calendar: any TimeOfDay) -> any RecordFormat {
        if isJSON { return JSONFormat(calendar: calendar, showsNotes: showsNotes) }
        return makeStamps(calendar: calendar, table: table) ?? PlainFormat(table: table)
    }

    package func makeStamps(calendar: any TimeOfDay, table: Table? = nil) -> StampedFormat? {
        stamp.map { StampedFormat($0, at: stampedMoments, calendar: calendar, table: table) }
    }
}

extension WallClock: TimeOfDay {}
