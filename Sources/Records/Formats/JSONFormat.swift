import Units

/// Writes JSON Lines: one object for each record, with the record's number, times and text.
package struct JSONFormat: RecordFormat {
    package let isVerbatim = false
    private let showsNotes: Bool
    private let showsUnits: Bool
    private let calendar: any TimeOfDay

    package init(calendar: any TimeOfDay, showsNotes: Bool, showsUnits: Bool) {
        self.showsUnits = showsUnits
        self.showsNotes = showsNotes
        self.calendar = calendar
    }

    package func separator(after parcel: Parcel) -> [UInt8] { [] }

    package func append(
        _ parcel: Parcel, releasedAt now: Time, notes: Notes, to output: inout [UInt8], ends: inout [Int]
    ) {
        append(parcel, releasedAt: now, notes: notes, adding: JSONObject(), to: &output) { ends.append($0) }
    }

    /// Appends each record's object, with the members of `extra` after its own.
    package func append(
        _ parcel: Parcel, releasedAt now: Time, notes: Notes, adding extra: JSONObject, to output: inout [UInt8],
        noteEnd: (Int) -> Void
    ) {
        // The records of a parcel share their times, so only the number and the text are formatted for each record.
        var times = JSONObject()
        for (key, moment) in [("arrived", parcel.arrival), ("released", now)] {
            let time = calendar.wallTime(at: moment)
            times.add(key, date: time, zoneOffset: calendar.zoneOffset(atSecond: time.wholeSeconds))
        }
        times.add("waited", seconds: max(now - parcel.arrival, .zero))
        parcel.file?.withUnsafeBytes { times.add("file", text: $0) }
        if showsNotes { notes.key?.withUnsafeBytes { times.add("key", text: $0) } }
        if let units = notes.units ?? (showsUnits ? parcel.units : nil) { times.add("units", units) }
        let firstPart = Array(#"{"seq":"#.utf8)
        let middle = Array(",".utf8) + times.members + #","record"#.utf8
        let lastPart = Array(extra.members.isEmpty ? "".utf8 : ",".utf8) + extra.members + "}\n".utf8
        parcel.forEachRecord { record in
            output.append(contentsOf: firstPart)
            output.append(decimal: record.position)
            if showsNotes, notes.dropped > 0, record.position == parcel.position {
                output.append(#","dropped_before":\#(notes.dropped)"#)
            }
            output.append(contentsOf: middle)
            output.append(restOfMemberFor: record.text)
            output.append(contentsOf: lastPart)
            noteEnd(output.count)
        }
    }
}
