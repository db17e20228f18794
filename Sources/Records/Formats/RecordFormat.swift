import Messages
import Units

/// Facts about released records that the pacer knows, and that are not in the records' text.
package struct Notes {
    /// The key of the records. It is set only if records have keys and the output uses them.
    package var key: [UInt8]?
    /// How many records of that key have been dropped since its last release.
    package var dropped = 0
    /// The units that all attempts of a command with these records have used, if any has had a cost.
    package var units: Int?

    package init() {}
}

/// Turns records back into bytes.
package protocol RecordFormat {
    /// Whether the output is exactly the records' own bytes, which can then be written without copying.
    var isVerbatim: Bool { get }
    /// The bytes to write before the first record, such as a CSV header. This is `nil` if there are none, or if they
    /// are not known yet.
    var leadIn: [UInt8]? { get }
    /// Returns the bytes to write between `parcel` and the next parcel, so that a reader can tell where the last record of
    /// `parcel` ends.
    func separator(after parcel: Parcel) -> [UInt8]
    /// Appends the records of `parcel` to `output`. For each record, appends to `ends` the offset in `output` at which the
    /// record ends.
    func append(
        _ parcel: Parcel, releasedAt now: Time, notes: Notes, to output: inout [UInt8], ends: inout [Int])
}

extension RecordFormat {
    package var leadIn: [UInt8]? { nil }

    package func separator(after parcel: Parcel) -> [UInt8] {
        parcel.isOpenEnded ? parcel.delimiter : []
    }
}

/// Writes records exactly as they were read.
package struct PlainFormat: RecordFormat {
    package let isVerbatim = true

    private let table: Table?

    package init(table: Table? = nil) {
        self.table = table
    }

    package var leadIn: [UInt8]? { table?.header?.bytes }

    package func append(
        _ parcel: Parcel, releasedAt now: Time, notes: Notes, to output: inout [UInt8], ends: inout [Int]
    ) {
        parcel.forEachRecord { record in
            output.append(bytes: record.bytes)
            ends.append(output.count)
        }
    }
}

/// Writes each record after the time of its arrival, the time of its release, or both.
package struct StampedFormat: RecordFormat {
    package let isVerbatim = false
    private let arrival: Stamp?
    private let release: Stamp?
    /// Under --csv, the stamps become the first columns of this table.
    private let table: Table?

    package init(_ style: StampStyle, at moments: StampedMoments, calendar: any TimeOfDay, table: Table? = nil) {
        arrival = moments == .release ? nil : Stamp(style, calendar: calendar)
        release = moments == .arrival ? nil : Stamp(style, calendar: calendar)
        self.table = table
    }

    package var leadIn: [UInt8]? {
        var stampColumns: [String] = []
        if arrival != nil { stampColumns.append("arrived") }
        if release != nil { stampColumns.append("released") }
        return table?.header?.bytes(after: stampColumns)
    }

    /// Appends the stamps for one record, each followed by a space or by the table's separator.
    package func appendStamps(arrival: Time, release: Time, to output: inout [UInt8]) {
        if let stamp = self.arrival { append(stamp, of: arrival, to: &output) }
        if let stamp = self.release { append(stamp, of: release, to: &output) }
    }

    private func append(_ stamp: Stamp, of moment: Time, to output: inout [UInt8]) {
        let start = output.count
        stamp.append(moment, to: &output)
        guard let separator = table?.header?.fullSeparator else { return output.append(.space) }
        let needsQuotes = output[start...].contains { $0 == separator[0] || $0.isOne(of: "\"\r\n") }
        if needsQuotes {
            output[start...] = [.quote] + output[start...].flatMap { $0 == .quote ? [$0, $0] : [$0] } + [.quote]
        }
        output += separator
    }

    package func append(
        _ parcel: Parcel, releasedAt now: Time, notes: Notes, to output: inout [UInt8], ends: inout [Int]
    ) {
        var shared: [UInt8] = []
        parcel.forEachRecord { record in
            // The records of a parcel share their times, so the second record's stamps serve for all later records. The
            // first record's stamps can differ, because a delta stamp is zero from the second record on.
            let (index, start) = (record.position - parcel.position, output.count)
            if index < 2 { appendStamps(arrival: parcel.arrival, release: now, to: &output) } else { output += shared }
            if index == 1 { shared = Array(output[start...]) }
            if record.body.isEmpty { output.removeLast(output.count - start) }
            output.append(bytes: record.body)
            ends.append(output.count)
        }
    }
}

/// Writes the size of each piece of a copy instead of its bytes, for a dry run of -L.
package struct PieceFormat: RecordFormat {
    package let isVerbatim = false
    private let stamps: StampedFormat?

    package init(stamps: StampedFormat?) {
        self.stamps = stamps
    }

    package func append(
        _ parcel: Parcel, releasedAt now: Time, notes: Notes, to output: inout [UInt8], ends: inout [Int]
    ) {
        stamps?.appendStamps(arrival: parcel.arrival, release: now, to: &output)
        output.append(parcel.size.counting("byte") + "\n")
    }
}
