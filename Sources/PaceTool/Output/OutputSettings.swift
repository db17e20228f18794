import Platform
import Records

struct OutputSettings {
    /// `nil` writes the records alone.
    var stamp: StampStyle? = .iso
    var stampedMoments = StampedMoments.release
    var isJSON = false

    func makeFormat(calendar: any Calendar) -> any RecordFormat {
        if isJSON { return JSONFormat(calendar: calendar) }
        return makeStamps(calendar: calendar) ?? PlainFormat()
    }

    func makeStamps(calendar: any Calendar) -> StampedFormat? {
        stamp.map { StampedFormat($0, at: stampedMoments, calendar: calendar) }
    }
}

extension WallClock: Calendar {}
