/// Turns records back into bytes.
package protocol RecordFormat {
    /// Whether the output is the records' own bytes, so that they can be written from where they are.
    var isVerbatim: Bool { get }
    /// What to write between `run` and a later one, if `run` would not end where a reader can tell.
    func separator(after run: Run) -> [UInt8]
    /// Appends the records of `run`, and to `ends` the place in `output` where each of them ends.
    mutating func append(_ run: Run, releasedAt now: Duration, to output: inout [UInt8], ends: inout [Int])
}

extension RecordFormat {
    package func separator(after run: Run) -> [UInt8] {
        run.isOpenEnded ? run.delimiter : []
    }
}

package struct PlainFormat: RecordFormat {
    package let isVerbatim = true

    package init() {}

    package func append(_ run: Run, releasedAt now: Duration, to output: inout [UInt8], ends: inout [Int]) {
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

    package init(_ style: StampStyle, at moments: StampedMoments, calendar: any TimeOfDay) {
        arrival = moments == .release ? nil : Stamp(style, calendar: calendar)
        release = moments == .arrival ? nil : Stamp(style, calendar: calendar)
    }

    /// Appends what goes before one record.
    package mutating func appendStamps(arrival: Duration, release: Duration, to output: inout [UInt8]) {
        self.arrival?.append(arrival, to: &output)
        self.release?.append(release, to: &output)
    }

    package mutating func append(_ run: Run, releasedAt now: Duration, to output: inout [UInt8], ends: inout [Int]) {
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
