import Messages
import Units

/// The demo's timelines, one above the other on a common scale.
struct Chart {
    enum Side: String, CaseIterable {
        case erratic
        case paced
        case dropped

        func painted(_ text: String, if isColoured: Bool) -> String {
            let colour = [.erratic: 33, .paced: 32, Side.dropped: 31][self]!
            return isColoured ? "\u{1B}[\(colour)m\(text)\u{1B}[0m" : text
        }
    }

    private static let width = 64
    private static let margin = 9
    private static let legend = "A to F are lines as they arrive (erratic) and leave (paced); | is the end."

    private var marks: [Side: [(symbol: Character, time: Time)]] = [:]

    mutating func mark(_ symbol: Character, on side: Side, at time: Time) {
        marks[side, default: []].append((symbol, time))
    }

    func drawn(isColoured: Bool) -> String {
        let span = marks.values.joined().map(\.time.seconds).max() ?? 0
        // The labels are eight columns apart, and a whole number of seconds apart.
        let step = max(Int((span / Double(Self.width / 8) - 0.02).rounded(.up)), 1)
        let rows = Side.allCases.compactMap { side in
            marks[side].map { marks in
                let line = marks.reduce(into: "") { line, mark in
                    let column = Int((mark.time.seconds * 8 / Double(step)).rounded())
                    line += String(repeating: side == .dropped ? " " : "-", count: max(column - line.count, 0))
                    line.append(mark.symbol)
                }
                return side.painted(side.rawValue.padded(to: Self.margin) + line, if: isColoured)
            }
        }
        let labels = (0...Self.width / 8).map { "\($0 * step)s" }
        let axis = "".padded(to: Self.margin) + labels.dropLast().map { $0.padded(to: 8) }.joined() + labels.last!
        return (rows + [axis, Self.legend]).map { $0 + "\n" }.joined()
    }
}
