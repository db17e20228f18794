import Messages
import Records

/// A file name that could be that of a rotated log, such as `app.log.2`, `app.log-20260301`, `app.log.old`,
/// `app.2.log` or `app.log.2.gz`.
struct RotationName: Equatable {
    /// How the number or date was put into the log's name. All rotations of one log share a scheme.
    struct Scheme: Hashable {
        enum Place: Hashable {
            /// As in `app.log.2`.
            case atEnd
            /// As in `app.2.log`.
            case beforeExtension
            /// As in `app.log.2.old`.
            case beforeAddedExtension([UInt8])
        }

        let place: Place
        let separator: UInt8
        let isDate: Bool

        /// Whether such a name suggests a rotation. `worker-2.log` and `error_8080.log` are usually logs of their own.
        var isConventional: Bool { place == .atEnd || separator == UInt8(ascii: ".") || isDate }
    }

    private static let compressions = [".gz", ".xz", ".bz2", ".zst", ".zip", ".lz4", ".Z"]
    private static let leastDigitsOfDate = 8

    /// The name of the log that this would be a rotation of.
    let log: [UInt8]
    let scheme: Scheme
    /// Is greater for a later rotation of the same log.
    let rank: Int

    static func isCompressed(_ name: String) -> Bool { compressions.contains(where: name.hasSuffix) }

    /// Every way to read a file name as a rotation. `a-1.2` can belong to the log `a` or to the log `a-1`.
    static func readings(of fileName: String) -> [RotationName] {
        let name = Array(fileName.systemBytes.dropLast(compressions.first(where: fileName.hasSuffix)?.count ?? 0))
        return name.indices.dropFirst().flatMap { start -> [RotationName] in
            guard name[start].isOne(of: ".-_"), let (end, rank, isDate) = label(in: name, at: start) else { return [] }
            let stem = Array(name[..<start])
            let ending = Array(name[end...])
            func reading(of log: [UInt8], _ place: Scheme.Place) -> RotationName {
                RotationName(log: log, scheme: Scheme(place: place, separator: name[start], isDate: isDate), rank: rank)
            }
            if ending.isEmpty { return [reading(of: stem, .atEnd)] }
            guard ending[0] == UInt8(ascii: ".") else { return [] }
            return [reading(of: stem + ending, .beforeExtension), reading(of: stem, .beforeAddedExtension(ending))]
        }
    }

    /// Reads the number, date or `.old` that begins with the separator at `start`.
    private static func label(in name: [UInt8], at start: Int) -> (end: Int, rank: Int, isDate: Bool)? {
        if name[start...].starts(with: ".old".utf8) { return (start + ".old".count, -1, false) }
        let label = name[start...].prefix { $0.isDigit || $0.isOne(of: ".-_:T") }
        let digits = label.filter(\.isDigit)
        guard let lastDigit = label.lastIndex(where: \.isDigit),
            let number = Int(String(decoding: digits.prefix(18), as: UTF8.self))
        else { return nil }
        // An older rotation has a higher count, but an earlier date.
        return (lastDigit + 1, number < 10_000 ? -number : number, digits.count >= leastDigitsOfDate)
    }
}
