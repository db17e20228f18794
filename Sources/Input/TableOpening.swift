import Messages
import Records

/// The way of one CSV file from its first byte to its first record.
struct TableOpening {
    enum Progress {
        case needsMore
        /// So many of the bytes so far are no records.
        case rows(RowFraming, skipping: Int)
        case leftOut
    }

    let table: Table
    let name: String
    let console: any Messenger

    /// - Parameter head: The file's first bytes, for when the reading begins behind its header.
    /// - Throws: What ends the run.
    func examine(_ pending: Bytes, at place: Place, head: () -> [UInt8], isAtEnd: Bool) throws(Failure) -> Progress {
        do throws(Failure) {
            guard place == .start || table.header == nil else {
                // A writer that goes on after a truncation may or may not write the header again.
                let opening = place == .restart ? try? table.open(pending, isAtEnd: true) : nil
                return (opening?.framing ?? table.framing).map { .rows($0, skipping: opening?.size ?? 0) } ?? .needsMore
            }
            let first = place == .inside ? Run(copying: head()) : nil
            defer { withExtendedLifetime(first) {} }
            guard let opening = try table.open(first?.bytes ?? pending, isAtEnd: isAtEnd || first != nil) else {
                return isAtEnd ? .leftOut : .needsMore
            }
            if let notice = opening.notice { console.notice("\(name): \(notice)") }
            return .rows(opening.framing, skipping: first == nil ? opening.size : 0)
        } catch {
            let failure = Failure("\(name): \(error.message)", status: error.status)
            guard table.header != nil else { throw failure }
            console.report(failure)
            return .leftOut
        }
    }
}
