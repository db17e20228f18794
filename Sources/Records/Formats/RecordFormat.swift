/// What the pacer knows of some records that their text does not say.
package struct Notes {
    /// Their key, if there are keys and somebody will ask.
    package var key: [UInt8]?
    /// How many records of that key have been dropped since its last release.
    package var dropped = 0

    package init() {}
}

/// Turns records back into bytes.
package protocol RecordFormat {
    /// Whether the output is the records' own bytes, so that they can be written from where they are.
    var isVerbatim: Bool { get }
    /// What opens the output, once that is known.
    var opening: [UInt8]? { get }
    /// What to write between `run` and a later one, if `run` would not end where a reader can tell.
    func separator(after run: Run) -> [UInt8]
    /// Appends the records of `run`, and to `ends` the place in `output` where each of them ends.
    mutating func append(
        _ run: Run, releasedAt now: Duration, notes: Notes, to output: inout [UInt8], ends: inout [Int])
}

extension RecordFormat {
    package var opening: [UInt8]? { nil }

    package func separator(after run: Run) -> [UInt8] {
        run.isOpenEnded ? run.delimiter : []
    }
}

package struct PlainFormat: RecordFormat {
    package let isVerbatim = true

    private let table: Table?

    package init(table: Table? = nil) {
        self.table = table
    }

    package var opening: [UInt8]? { table?.header?.bytes }

    package func append(_ run: Run, releasedAt now: Duration, notes: Notes, to output: inout [UInt8], ends: inout [Int])
    {
        run.forEachRecord { record in
            output.append(contentsOf: record.bytes)
            ends.append(output.count)
        }
    }
}

package struct StampedFormat: RecordFormat {
    package let isVerbatim = false
    private var arrival: Stamp?
    private var release: Stamp?
    /// With a table, stamps are its first columns.
    private let table: Table?

    package init(_ style: StampStyle, at moments: StampedMoments, calendar: any TimeOfDay, table: Table? = nil) {
        arrival = moments == .release ? nil : Stamp(style, calendar: calendar)
        release = moments == .arrival ? nil : Stamp(style, calendar: calendar)
        self.table = table
    }

    package var opening: [UInt8]? {
        table?.header?.bytes(after: (arrival == nil ? [] : ["arrived"]) + (release == nil ? [] : ["released"]))
    }

    /// Appends what goes before one record.
    package mutating func appendStamps(arrival: Duration, release: Duration, to output: inout [UInt8]) {
        Self.append(&self.arrival, arrival, separator: table?.header?.separator, to: &output)
        Self.append(&self.release, release, separator: table?.header?.separator, to: &output)
    }

    private static func append(_ stamp: inout Stamp?, _ moment: Duration, separator: [UInt8]?, to output: inout [UInt8])
    {
        let start = output.count
        guard stamp?.append(moment, to: &output) != nil else { return }
        guard let separator else { return output.append(.space) }
        if output[start...].contains(where: { $0 == separator[0] || $0.isOne(of: "\"\r\n") }) {
            output[start...] = [.quote] + output[start...].flatMap { $0 == .quote ? [$0, $0] : [$0] } + [.quote]
        }
        output += separator
    }

    package mutating func append(
        _ run: Run, releasedAt now: Duration, notes: Notes, to output: inout [UInt8], ends: inout [Int]
    ) {
        var stamps: [UInt8] = []
        run.forEachRecord { record in
            // The records of a run share their times, and only a delta tells the first from the others.
            if record.position - run.position < 2 {
                stamps.removeAll(keepingCapacity: true)
                appendStamps(arrival: run.arrival, release: now, to: &stamps)
            }
            if !record.body.isEmpty {
                output.append(contentsOf: stamps)
                output.append(contentsOf: record.body)
            }
            ends.append(output.count)
        }
    }
}
