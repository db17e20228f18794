/// JSON Lines: an object for each record, with its place and its times.
package struct JSONFormat: RecordFormat {
    package let isVerbatim = false
    private let calendar: any TimeOfDay

    package init(calendar: any TimeOfDay) {
        self.calendar = calendar
    }

    package func separator(after run: Run) -> [UInt8] { [] }

    package func append(_ run: Run, releasedAt now: Duration, to output: inout [UInt8], ends: inout [Int]) {
        forEachObject(of: run, releasedAt: now) { object in
            output += object.line
            ends.append(output.count)
        }
    }

    package func forEachObject(of run: Run, releasedAt now: Duration, _ body: (inout JSONObject) -> Void) {
        let times = [("arrived", run.arrival), ("released", now)].map { key, moment in
            let time = calendar.wallTime(at: moment)
            return (key: key, time: time, zoneOffset: calendar.zoneOffset(atSecond: time.wholeSeconds))
        }
        run.forEachRecord { record in
            var object = JSONObject()
            object.add("seq", record.position)
            for (key, time, zoneOffset) in times { object.add(key, date: time, zoneOffset: zoneOffset) }
            object.add("waited", seconds: max(now - run.arrival, .zero))
            object.add("record", text: record.text)
            body(&object)
        }
    }
}
