import Messages
import Records
import Rotation

/// Examines the start of one CSV file, to find its header and where its records begin.
struct HeaderSearch {
    enum Finding {
        case needsMore
        /// The records can now be framed. They begin after the first `skipping` bytes of the pending input.
        case rows(RowFraming, skipping: Int)
        case leftOut
    }

    let table: Table
    let name: String
    let console: any Messenger

    /// - Parameter head: Returns the file's first bytes. They supply the header when reading begins inside the file.
    /// - Throws: If the header is unusable and no earlier file has supplied one, which ends the run. A later file with
    ///   an unusable header is reported and left out.
    func examine(_ pending: Bytes, at place: Place, head: () -> [UInt8], isAtEnd: Bool) throws(Failure) -> Finding {
        do throws(Failure) {
            if place == .afterRotation, let framing = table.framing {
                // A writer that does not know of the rotation goes on with its rows.
                guard let isRecord = table.beginsWithRecord(pending, isAtEnd: isAtEnd) else {
                    return isAtEnd ? .leftOut : .needsMore
                }
                if isRecord { return .rows(framing, skipping: 0) }
            } else if place != .start, let framing = table.framing {
                // A writer that goes on after a truncation may or may not write the header again.
                let rowLayout = place == .afterTruncation ? try? table.open(pending, isAtEnd: true) : nil
                return .rows(rowLayout?.framing ?? framing, skipping: rowLayout?.size ?? 0)
            }
            let first = place == .inside ? Parcel(copying: head()) : nil
            defer { withExtendedLifetime(first) {} }
            guard let rowLayout = try table.open(first?.bytes ?? pending, isAtEnd: isAtEnd || first != nil) else {
                return isAtEnd ? .leftOut : .needsMore
            }
            if let notice = rowLayout.notice { console.notice("\(name): \(notice)") }
            return .rows(rowLayout.framing, skipping: first == nil ? rowLayout.size : 0)
        } catch {
            let failure = Failure("\(name): \(error.message)", status: error.status)
            guard table.header != nil else { throw failure }
            console.report(failure)
            return .leftOut
        }
    }
}
