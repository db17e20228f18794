import Messages
import Platform
import Records

/// A file name that could be that of a rotated log, such as `app.log.2`, `app.log-20260301`, `app.log1798602474`,
/// `app.log.old`, `app.2.log` or `app.log.2.gz`.
struct RotationName: Equatable {
    /// How the number or date was put into the log's name. All rotations of one log share a scheme.
    struct Scheme: Hashable {
        enum Label {
            case count
            case date
            case old
            /// The file has only been compressed, as in `app.log.gz`.
            case none
        }

        /// Whether the label follows the whole name, as in `app.log.2`. In `app.2.log` it does not.
        let isSuffix: Bool
        let separator: UInt8?
        let label: Label

        /// Whether such a name suggests a rotation. `worker-2.log` and `error_8080.log` are usually logs of their own.
        var isConventional: Bool { isSuffix || separator == .dot || label == .date }
    }

    private static let leastDigitsOfDate = 8

    /// The name of the log that this would be a rotation of.
    let log: [UInt8]
    let scheme: Scheme
    /// Is greater for a later rotation of the same log.
    let rank: Int

    /// Whether the name suggests a rotation even if the user has asked for the file itself. `web-2` is then taken for a
    /// log of its own beside `web`.
    var isUnmistakable: Bool {
        let isNumberedName = scheme.label == .count && scheme.separator != .dot && !log.contains(.dot)
        return scheme.isConventional && scheme.label != .none && !isNumberedName
    }

    /// Every way to read a file name as a rotation. `a-1.2` can belong to the log `a` or to the log `a-1`.
    static func readings(of fileName: String) -> [RotationName] {
        let name = Compression.plainName(of: fileName).systemBytes
        let isCompressed = name.count < fileName.systemBytes.count
        let asWhole = isCompressed ? [RotationName(of: name[...], label: [], isSuffix: true)] : []
        return asWhole
            + name.indices.dropFirst().flatMap { start -> [RotationName] in
                guard let label = label(atStartOf: name[start...]) else { return [] }
                let stem = name[..<start]
                let ending = name[label.endIndex...]
                let suffix = label.last?.isDigit == true || ending.isEmpty ? name[start...] : nil
                return [
                    suffix.map { RotationName(of: stem, label: $0, isSuffix: true) },
                    ending.first == .dot ? RotationName(of: stem + ending, label: label, isSuffix: false) : nil,
                ].compactMap { $0 }
            }
    }

    private init(of log: ArraySlice<UInt8>, label: ArraySlice<UInt8>, isSuffix: Bool) {
        let digits = label.filter(\.isDigit)
        let number = Int(String(decoding: digits.prefix(18), as: UTF8.self)) ?? (label.isEmpty ? 0 : 1)
        let kind: Scheme.Label =
            switch digits.count {
            case 0: label.isEmpty ? .none : .old
            case ..<Self.leastDigitsOfDate: .count
            default: .date
            }
        self.log = Array(log)
        scheme = Scheme(isSuffix: isSuffix, separator: label.first.flatMap { $0.isDigit ? nil : $0 }, label: kind)
        // An older rotation has a higher count, but an earlier date.
        rank = number < 10_000 ? -number : number
    }

    /// The number, date or `.old` with which `text` begins, together with its separator. Only a date can do without a
    /// separator, so that `web10` is no rotation of `web1`.
    private static func label(atStartOf text: ArraySlice<UInt8>) -> ArraySlice<UInt8>? {
        if text.starts(with: ".old".utf8) { return text.prefix(".old".count) }
        let hasSeparator = text.first?.isOne(of: ".-_") == true
        let leadingDigits = text.dropFirst(hasSeparator ? 1 : 0).prefix(while: \.isDigit).count
        guard leadingDigits >= (hasSeparator ? 1 : leastDigitsOfDate) else { return nil }
        let label = text.prefix { $0.isDigit || $0.isOne(of: ".-_:T") }
        return label.lastIndex(where: \.isDigit).map { label[...$0] }
    }
}

extension UInt8 {
    fileprivate static let dot = UInt8(ascii: ".")
}
