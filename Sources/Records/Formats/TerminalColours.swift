import Units

/// Follows the colours, and other styles such as bold, that the text written to a terminal has left on.
package final class TerminalColours {
    package static let reset = Array("\u{1B}[0m".utf8)
    private static let escape: UInt8 = 0x1B

    /// The parameters of each style that is on, by the number that turns the style off.
    private var styles: [Int: [UInt8]] = [:]
    /// Whether any text has ever left a style on.
    package private(set) var haveBeenLeftOn = false

    package init() {}

    package var areOn: Bool { !styles.isEmpty }

    /// Whether writing this text could need any care.
    func matter(to text: Bytes) -> Bool { areOn || text.find(Self.escape) != nil }

    /// Makes a part of the output plain, and lets the colours go on after that part.
    package func makePlain(_ range: Range<Int>, in output: inout [UInt8]) {
        guard areOn, !range.isEmpty else { return }
        let parameters = styles.sorted { $0.key < $1.key }.map(\.value).joined(separator: ";".utf8)
        output.insert(contentsOf: [Self.escape] + "[".utf8 + parameters + "m".utf8, at: range.upperBound)
        output.insert(contentsOf: Self.reset, at: range.lowerBound)
    }

    /// Notes text that is being written.
    package func note(_ text: Bytes) {
        for rest in text.split(separator: Self.escape, omittingEmptySubsequences: false).dropFirst()
        where rest.first == UInt8(ascii: "[") {
            let parameters = rest.dropFirst().prefix { $0.isDigit || $0.isOne(of: ";:") }
            guard rest.dropFirst(1 + parameters.count).first == UInt8(ascii: "m") else { continue }
            apply(parameters.split(separator: UInt8(ascii: ";"), omittingEmptySubsequences: false).map(Array.init)[...])
        }
        haveBeenLeftOn = haveBeenLeftOn || areOn
    }

    private func apply(_ parameters: ArraySlice<[UInt8]>) {
        var rest = parameters
        while var parameter = rest.popFirst() {
            let number = Int(String(decoding: parameter.prefix(while: \.isDigit), as: UTF8.self)) ?? 0
            if [38, 48, 58].contains(number), parameter.allSatisfy(\.isDigit) {
                // The next parameters name the colour: 5 and an index, or 2 and three intensities.
                let count = rest.first == Array("5".utf8) ? 2 : 4
                parameter = Array(([parameter] + rest.prefix(count)).joined(separator: ";".utf8))
                rest = rest.dropFirst(count)
            }
            if number == 0 {
                styles = [:]
            } else if let off = Self.numberThatEnds(number), parameter != Array("4:0".utf8) {
                styles[off] = parameter
            } else {
                styles[number == 4 ? 24 : number] = nil
            }
        }
    }

    private static func numberThatEnds(_ style: Int) -> Int? {
        switch style {
        case 1, 2: 22
        case 3, 4, 5, 7, 8, 9: style + 20
        case 6: 25
        case 21: 24
        case 30...38, 90...97: 39
        case 40...48, 100...107: 49
        case 53: 55
        case 58: 59
        default: nil
        }
    }
}

/// Keeps the stamps and marks of another format from taking a colour that a record has left on.
package struct ColourKeepingFormat: RecordFormat {
    package let isVerbatim = false
    private let format: any RecordFormat
    private let colours: TerminalColours

    package init(_ format: any RecordFormat, colours: TerminalColours) {
        (self.format, self.colours) = (format, colours)
    }

    package var leadIn: [UInt8]? { format.leadIn }

    package func append(
        _ parcel: Parcel, releasedAt now: Time, notes: Notes, to output: inout [UInt8], ends: inout [Int]
    ) {
        guard colours.matter(to: parcel.bytes) else {
            return format.append(parcel, releasedAt: now, notes: notes, to: &output, ends: &ends)
        }
        var rest = parcel
        while let one = rest.removeFirst(records: 1) {
            let start = output.count
            format.append(one, releasedAt: now, notes: notes, to: &output, ends: &ends)
            // A mark is the one kind of record that has no position.
            let ownSize = parcel.position == 0 ? 0 : one.firstRecord.body.count
            colours.makePlain(start..<output.count - ownSize, in: &output)
            ends[ends.count - 1] = output.count
            colours.note(one.firstRecord.body)
        }
    }
}
