import Flow
import Messages
import Pacing
import Records
import Results
import Writing

/// Turns the output of commands into results: alone, after the text of their record, as a cell of their row, or inside
/// their record's JSON object.
package final class CommandResults: ResultSource {
    private typealias Part = ResultText.Part

    private let runner: CommandRunner
    private let settings: ResultSettings
    private let json: JSONFormat?
    /// The table to whose rows the results are added.
    private let table: Table?
    private var stamps: StampedFormat?
    private let scheduler: any Scheduler
    private var formulaCount = 0
    package var lineEndOfFile: [UInt8]?

    package init(
        of runner: CommandRunner, settings: ResultSettings, style: OutputSettings, calendar: any TimeOfDay,
        on scheduler: any Scheduler
    ) {
        self.runner = runner
        self.settings = settings
        self.scheduler = scheduler
        json = style.makeJSON(calendar: calendar)
        table = settings.tags ? style.table : nil
        stamps = style.makeStamps(calendar: calendar, table: table)
    }

    package var output: any Output { runner }

    package var header: [UInt8]? {
        guard let table else { return [] }
        return table.header.map { ResultColumn(after: $0).adding(toHeaderRow: stamps?.leadIn ?? $0.bytes) }
    }

    package var closingNotice: String? {
        guard formulaCount > 0 else { return nil }
        return "put an apostrophe before \(formulaCount.counting("result")) that a spreadsheet would run as a formula; "
            + "for the exact text, use --json instead of --tag"
    }

    package func takeMark() -> ResultText? { nil }

    package func takeProduct(of settlement: Settlement) -> Product {
        guard let verdict = runner.takeVerdict(on: settlement) else { return Product() }
        let capture = verdict.capture ?? Capture(in: Scratch(directory: "", memory: 0))
        var product = Product()
        if let json {
            product.text = ResultText(JSONResult(json, of: settlement, verdict: verdict).parts(with: capture))
        } else if settlement.fate == .released {
            product.text = ResultText(result(from: capture, of: settlement.parcels[0].shown))
        }
        if settlement.fate != .released { product.briefReason = verdict.briefReason }
        if settlement.fate != .released, capture.size > 0 {
            product.failedOutput = ResultText(Self.whole(capture, endingIn: [.newline]))
        }
        return product
    }

    private func result(from capture: Capture, of parcel: Parcel) -> [Part] {
        defer { withExtendedLifetime(parcel) {} }
        if let header = table?.header {
            let column = ResultColumn(after: header)
            let cells = stamp(for: parcel) + column.cells(before: parcel.firstRecord.text)
            return [
                .bytes(cells), .later { [self] in try cell(from: capture, in: column) },
                .bytes(lineEndOfFile ?? column.lineEnd),
            ]
        }
        guard settings.tags || stamps != nil else { return Self.whole(capture, endingIn: settings.delimiter) }
        let tag = settings.tags ? Array(parcel.firstRecord.text) + "\t".utf8 : []
        guard capture.size > 0 else {
            let ending = settings.delimiter.isEmpty ? [.newline] : settings.delimiter
            return settings.tags ? [.bytes(stamp(for: parcel) + tag + ending)] : []
        }
        // The second stamp differs from the first only in the delta style, where it is zero.
        return lines(of: capture, firstPrefix: stamp(for: parcel) + tag, laterPrefix: stamp(for: parcel) + tag)
    }

    private func stamp(for parcel: Parcel) -> [UInt8] {
        var bytes: [UInt8] = []
        stamps?.appendStamps(arrival: parcel.arrival, release: scheduler.now, to: &bytes)
        return bytes
    }

    private static func whole(_ capture: Capture, endingIn delimiter: [UInt8]) -> [Part] {
        [.stored(capture, 0..<capture.size), ending(of: capture, delimiter: delimiter)]
    }

    /// The delimiter, unless the output is empty or already ends in it.
    private static func ending(of capture: Capture, delimiter: [UInt8]) -> Part {
        .later { try capture.size == 0 || capture.last(delimiter.count) == delimiter ? [] : [.bytes(delimiter)] }
    }

    private func lines(of capture: Capture, firstPrefix: [UInt8], laterPrefix: [UInt8]) -> [Part] {
        var pendingPrefix: [UInt8]? = firstPrefix
        // Every byte may be a line of its own, so a long prefix needs short pieces.
        let pieceSize = min(max((1 << 20) / (laterPrefix.count + 1), 1), ResultText.pieceSize)
        let body = Part.stored(capture, 0..<capture.size, pieceSize: pieceSize) { piece in
            var converted: [UInt8] = []
            var rest = piece[...]
            while !rest.isEmpty {
                let end = rest.firstIndex(of: .newline).map { $0 + 1 }
                converted += pendingPrefix ?? []
                converted += rest[..<(end ?? rest.endIndex)]
                rest = rest[(end ?? rest.endIndex)...]
                pendingPrefix = end == nil ? nil : laterPrefix
            }
            return converted
        }
        return [body, Self.ending(of: capture, delimiter: settings.delimiter)]
    }

    private func cell(from capture: Capture, in column: ResultColumn) throws -> [Part] {
        let end = try capture.last(2)
        let range = 0..<capture.size - (end.last == .newline ? end.lineEnd.count : 0)
        let beginning = try capture.read(range.prefix(ResultText.pieceSize))
        let isLong = range.count > beginning.count
        let isFormula = ResultColumn.isFormula(beginning, isWhole: !isLong)
        if isFormula { formulaCount += 1 }
        let apostrophe = Part.bytes(isFormula ? Array("'".utf8) : [])
        guard isLong || column.needsQuotes(beginning) else {
            return [.bytes(beginning.isEmpty ? [] : column.padding), apostrophe, .bytes(beginning)]
        }
        let content = Part.stored(capture, range) { piece in
            Array(piece.split(separator: .quote, omittingEmptySubsequences: false).joined(separator: [.quote, .quote]))
        }
        return [.bytes([.quote]), apostrophe, content, .bytes([.quote])]
    }
}

extension Capture {
    fileprivate func last(_ count: Int) throws -> [UInt8] { try read((0..<size).suffix(count)) }
}
