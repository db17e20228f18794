import Pacing
import Records

/// Writes each attempt as the line of JSON that a worker reads.
final class RequestFormat {
    private static let lineBreaks = [("\u{85}", #"\u0085"#), ("\u{2028}", #"\u2028"#), ("\u{2029}", #"\u2029"#)].map {
        (character: Array($0.0.utf8), escape: $0.1)
    }

    private let job: IdempotencyKeys
    private let table: Table?
    private let isBatched: Bool
    /// The header is known by the time of the first request.
    private lazy var rows: RowObjects? = table?.header.map(RowObjects.init)

    init(job: IdempotencyKeys, table: Table?, isBatched: Bool) {
        self.job = job
        self.table = table
        self.isBatched = isBatched
    }

    func line(for release: Release) -> [UInt8] {
        let parcels = release.parcels
        var request = JSONObject()
        request.add("seq", parcels[0].position)
        job.key(for: parcels).withUnsafeBytes { request.add("id", text: $0) }
        request.add("attempt", release.attempt)
        if release.notes.dropped > 0 { request.add("dropped_before", release.notes.dropped) }
        parcels.commonFile?.withUnsafeBytes { request.add("file", text: $0) }
        release.notes.key?.withUnsafeBytes { request.add("key", text: $0) }
        if isBatched {
            add(batch: parcels, to: &request)
        } else {
            parcels[0].forEachRecord { add(record: $0.text, to: &request) }
        }
        return Self.escapingLineBreaks(in: request.line)
    }

    /// JSON allows these characters in a string, but Node's readline and Java's Scanner end a line at them.
    private static func escapingLineBreaks(in line: [UInt8]) -> [UInt8] {
        guard line.withUnsafeBytes({ $0.find(0xC2, or: 0xE2, from: 0) }) != nil else { return line }
        var escaped: [UInt8] = []
        for byte in line {
            escaped.append(byte)
            guard byte == 0x85 || byte == 0xA8 || byte == 0xA9,
                let (character, escape) = lineBreaks.first(where: {
                    escaped.suffix($0.character.count) == $0.character[...]
                })
            else { continue }
            escaped.removeLast(character.count)
            escaped += escape.utf8
        }
        return escaped
    }

    private func add(record text: Bytes, to request: inout JSONObject) {
        request.add("record", text: text)
        guard let rows else { return }
        let isText = text.isUTF8
        request.add(isText ? "row" : "row_base64", literal: rows.object(for: text, inBase64: !isText))
    }

    private func add(batch parcels: [Parcel], to request: inout JSONObject) {
        var texts: [[UInt8]] = []
        for parcel in parcels { parcel.forEachRecord { texts.append(Array($0.text)) } }
        request.add("records", texts: texts)
        guard let rows else { return }
        let isText = texts.allSatisfy { $0.withUnsafeBytes(\.isUTF8) }
        let objects = texts.map { text in text.withUnsafeBytes { rows.object(for: $0, inBase64: !isText) } }
        let list = Array(objects.joined(separator: ",".utf8))
        request.add(isText ? "rows" : "rows_base64", literal: "[".utf8 + list + "]".utf8)
    }
}
