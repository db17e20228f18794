import Messages
import Pacing
import Records
import Results
import Timing
import Units

/// The JSON objects of a command's records, each with the whole output of the command.
final class JSONResult {
    private let format: JSONFormat
    private let output: Capture
    private let began: Time
    private let outcome: JSONObject
    private let error: JSONObject
    private var notes: Notes
    private var records = ParcelQueue()
    private var isText = true
    /// The last character of the output that has been examined, which the next piece may continue.
    private var lastCharacter: [UInt8] = []

    init(_ format: JSONFormat, of settlement: Settlement, verdict: Verdict, output: Capture) {
        self.format = format
        self.output = output
        began = settlement.release?.began ?? .zero
        outcome = verdict.members(attempts: settlement.release?.attempts ?? 0)
        var error = JSONObject()
        verdict.addError(to: &error)
        self.error = error
        notes = settlement.notes
        for var parcel in settlement.parcels {
            parcel.compact()
            records.append(parcel.shown)
        }
    }

    /// The output is read once to find out whether it is UTF-8, and then once for each record.
    var parts: [ResultText.Part] {
        [.stored(output, 0..<output.size, convert: examine), .later(nextObject)]
    }

    private func examine(_ piece: [UInt8]) -> [UInt8] {
        let bytes = lastCharacter + piece
        let start = bytes.suffix(4).lastIndex { $0 & 0xC0 != 0x80 } ?? bytes.count
        isText = isText && String(validating: bytes[..<start], as: UTF8.self) != nil
        lastCharacter = Array(bytes[start...])
        return []
    }

    private func nextObject() -> [ResultText.Part] {
        guard let record = records.remove(within: .oneRecord).first else { return [] }
        let isText = isText && String(validating: lastCharacter, as: UTF8.self) != nil
        var opening: [UInt8] = []
        format.append(record, releasedAt: began, notes: notes, adding: outcome, to: &opening) { _ in }
        notes.dropped = 0
        // The object is opened again, because its output follows in pieces.
        let closing = opening.suffix(2)
        opening.removeLast(2)
        opening.append(isText ? #","output":""# : #","output_base64":""#)
        let content = ResultText.Part.stored(output, 0..<output.size) { piece in
            var encoded: [UInt8] = []
            piece.withUnsafeBytes { isText ? encoded.append(escaping: $0) : encoded.append(base64: $0) }
            return encoded
        }
        var ending: [UInt8] = [.quote]
        if !error.members.isEmpty { ending += Array(",".utf8) + error.members }
        return [.bytes(opening), content, .bytes(ending + closing), .later(nextObject)]
    }
}

extension Verdict {
    /// The members of a record's JSON object that stand before the output.
    func members(attempts: Int) -> JSONObject {
        var members = JSONObject()
        members.add("status", status)
        members.add("attempts", attempts)
        members.add("duration", seconds: duration)
        return members
    }

    func addError(to object: inout JSONObject) {
        // A worker's own words are valid text already, whereas the name of a command may be any bytes.
        fault.map { Array((explanation == nil ? $0.escaped : $0).utf8) }?.withUnsafeBytes {
            object.add("error", text: $0)
        }
    }
}
