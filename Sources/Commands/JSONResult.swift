import Messages
import Pacing
import Records
import Results
import Timing
import Units

/// The JSON objects of a command's records, each with the output of the command. They are made one at a time to save
/// memory, because each object of a batch repeats the output.
final class JSONResult {
    private let format: JSONFormat
    private let began: Time
    /// The members that stand before the output, and those that follow it.
    private var before = JSONObject()
    private var after = JSONObject()
    private var notes: Notes
    private var records = ParcelQueue()
    private var isText = true
    /// The last character of the output that has been examined, which the next piece may continue.
    private var lastCharacter: [UInt8] = []

    init(_ format: JSONFormat, of settlement: Settlement, verdict: Verdict) {
        (self.format, notes) = (format, settlement.notes)
        began = settlement.release?.began ?? .zero
        before.add("status", verdict.status)
        before.add("attempts", settlement.release?.attempts ?? 0)
        before.add("duration", seconds: verdict.duration)
        if verdict.isOutputCut { after.add("output_cut", literal: "true") }
        // A worker's own words are valid text already, whereas the name of a command may be any bytes.
        if let fault = verdict.fault {
            Array((verdict.explanation == nil ? fault.escaped : fault).utf8).withUnsafeBytes {
                after.add("error", text: $0)
            }
        }
        for var parcel in settlement.parcels {
            parcel.compact()
            records.append(parcel.shown)
        }
    }

    /// The next object, for an output that is in memory.
    func nextLine(with output: [UInt8]) -> [UInt8]? {
        let isText = output.withUnsafeBytes(\.isUTF8)
        return nextFrame(isText: isText).map { $0.firstPart + Self.encoded(output, isText: isText) + $0.lastPart }
    }

    /// All objects, for an output of any size. The output is read once to find out whether it is UTF-8, and then once for
    /// each record.
    func parts(with output: Capture) -> [ResultText.Part] {
        [.stored(output, 0..<output.size, convert: examine), .later { [self] in nextObject(with: output) }]
    }

    private func examine(_ piece: [UInt8]) -> [UInt8] {
        let bytes = lastCharacter + piece
        let start = bytes.suffix(4).lastIndex { $0 & 0xC0 != 0x80 } ?? bytes.count
        isText = isText && String(validating: bytes[..<start], as: UTF8.self) != nil
        lastCharacter = Array(bytes[start...])
        return []
    }

    private func nextObject(with output: Capture) -> [ResultText.Part] {
        let isText = isText && String(validating: lastCharacter, as: UTF8.self) != nil
        guard let (firstPart, lastPart) = nextFrame(isText: isText) else { return [] }
        let content = ResultText.Part.stored(output, 0..<output.size) { Self.encoded($0, isText: isText) }
        return [.bytes(firstPart), content, .bytes(lastPart), .later { [self] in nextObject(with: output) }]
    }

    /// What stands before and after the output in the object of the next record.
    private func nextFrame(isText: Bool) -> (firstPart: [UInt8], lastPart: [UInt8])? {
        guard let record = records.remove(within: .oneRecord).first else { return nil }
        var firstPart: [UInt8] = []
        format.append(record, releasedAt: began, notes: notes, adding: before, to: &firstPart) { _ in }
        notes.dropped = 0
        // The object is opened again, because its output follows.
        let end = Array(firstPart.suffix(2))
        firstPart.removeLast(2)
        firstPart.append(isText ? #","output":""# : #","output_base64":""#)
        let rest = after.members.isEmpty ? [] : Array(",".utf8) + after.members
        return (firstPart, [.quote] + rest + end)
    }

    private static func encoded(_ piece: [UInt8], isText: Bool) -> [UInt8] {
        var encoded: [UInt8] = []
        piece.withUnsafeBytes { isText ? encoded.append(escaping: $0) : encoded.append(base64: $0) }
        return encoded
    }
}
