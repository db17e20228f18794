import Messages
import Records
import Resuming

/// Words and JSON for `pace ctl --state FILE failed`.
package struct FailureList {
    private let job: JobInspection

    package init(of job: JobInspection) { self.job = job }

    package var text: [UInt8] {
        job.failures.flatMap { position, note, isSetAside -> [UInt8] in
            var details = note.map { ["\($0.tries)", $0.reason.escaped, String(systemBytes: $0.text).escaped] } ?? []
            if isSetAside { details = (note == nil ? ["", "", ""] : details) + ["set aside"] }
            return Array((["\(position)"] + details).joined(separator: "\t").utf8) + [.newline]
        }
    }

    package var json: [UInt8] {
        job.failures.flatMap { position, note, isSetAside -> [UInt8] in
            var object = JSONObject()
            object.add("seq", position)
            if let note {
                object.add("tries", note.tries)
                Array(note.reason.utf8).withUnsafeBytes { object.add("reason", text: $0) }
                note.text.withUnsafeBytes { object.add("record", text: $0) }
            }
            if isSetAside { object.add("set_aside", literal: "true") }
            return object.line
        }
    }
}
