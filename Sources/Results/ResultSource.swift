import Flow
import Messages
import Pacing
import Records
import Timing
import Writing

/// An output whose deliveries lead to results.
package protocol ResultSource: AnyObject {
    var output: any Output { get }
    /// The header of the results, which is empty if they have none. It is `nil` until the input has shown it.
    var header: [UInt8]? { get }
    /// What to tell the user at the end of the run.
    var closingNotice: String? { get }
    /// What ends the rows of a table in the file that they are added to, if that file has rows already.
    var lineEndOfFile: [UInt8]? { get set }

    func takeProduct(of settlement: Settlement) -> Product
    /// The line of a drop mark that has just been delivered.
    func takeMark() -> ResultText?
}

/// What has come of settled records.
package struct Product {
    /// The result of records that have succeeded. For records that have failed, it is their JSON objects, if any.
    package var text: ResultText?
    /// The output of the last attempt, if that has failed.
    package var failedOutput: ResultText?
    package var briefReason: String?

    package init(text: ResultText? = nil, failedOutput: ResultText? = nil) {
        self.text = text
        self.failedOutput = failedOutput
    }
}

/// The source of results without -x: each record, as it would have been printed, is its own result.
package final class RecordResults: ResultSource, Output {
    package let limits = OutputLimits(room: Cost(records: 4096, bytes: 512 << 10))
    package let condition = OutputCondition.ready
    package let closingNotice: String? = nil
    package var onChange: () -> Void = {}
    package var lineEndOfFile: [UInt8]?

    private var format: any RecordFormat
    private let hasHeader: Bool
    private let scheduler: any Scheduler
    /// The text of the latest release. A release is settled before the next one begins.
    private var latest: ResultText?

    package init(style: OutputSettings, calendar: any TimeOfDay, on scheduler: any Scheduler) {
        format = style.makeFormat(calendar: calendar)
        hasHeader = style.table != nil && !style.isJSON
        self.scheduler = scheduler
    }

    package var output: any Output { self }
    package var header: [UInt8]? { hasHeader ? format.leadIn : [] }

    package func deliver(_ release: Release) -> Receipt {
        var bytes: [UInt8] = []
        var ends: [Int] = []
        var notes = release.notes
        // Rows that may need another line ending are taken one by one.
        let lineEnd = hasHeader ? lineEndOfFile : nil
        for var rest in release.parcels {
            while let parcel = rest.removeFirst(records: lineEnd == nil ? .max : 1) {
                if format.isVerbatim {
                    bytes.append(contentsOf: parcel.bytes)
                } else {
                    format.append(parcel, releasedAt: release.start, notes: notes, to: &bytes, ends: &ends)
                }
                bytes += format.separator(after: parcel)
                if let lineEnd, case let own = bytes.lineEnd, bytes.hasSuffix(own) {
                    bytes.replaceSubrange((bytes.count - own.count)..., with: lineEnd)
                }
                notes.dropped = 0
            }
        }
        latest = ResultText([.bytes(bytes)])
        scheduler.spin(until: release.start)
        return .done(.delivered)
    }

    package func abort(for ending: Ending) {}

    package func takeProduct(of settlement: Settlement) -> Product {
        Product(text: settlement.fate == .released ? latest.take() : nil)
    }

    package func takeMark() -> ResultText? { latest.take() }
}
