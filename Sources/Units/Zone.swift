/// The offsets of one time zone from UTC.
///
/// libc knows only the zone of the whole process, and switching that is not safe beside other threads. So pace reads the
/// zones of its limits itself, from the files that RFC 9636 describes.
package struct Zone: Equatable, Sendable {
    package static let utc = Zone(name: "UTC", firstOffset: 0)

    /// A name by which another process can find the same zone.
    package let name: String
    private let firstOffset: Int
    /// The times at which the offset changes, in seconds since 1970, and the offset from each of those times on.
    private var changes: [Int] = []
    private var offsets: [Int] = []
    /// The offsets after the last change.
    private var rule: ZoneRule?

    /// The offset of local time, in seconds east of UTC, at a time in seconds since 1970.
    package func offset(at second: Int) -> Int {
        if let rule, second >= changes.last ?? .min { return rule.offset(at: second) }
        return changes.lastIndex { $0 <= second }.map { offsets[$0] } ?? firstOffset
    }

    /// Whether two zones agree for more than a year from a time in seconds since 1970.
    package func hasSameOffsets(as other: Zone, from second: Int) -> Bool {
        (changes, offsets, firstOffset) == (other.changes, other.offsets, other.firstOffset) && rule == other.rule
            || stride(from: second, to: second + 400 * 86400, by: 3600).allSatisfy {
                offset(at: $0) == other.offset(at: $0)
            }
    }
}

extension Zone {
    private static let headerSize = 44

    /// Reads a zone that is spelled out as POSIX does it, such as `CET-1CEST,M3.5.0,M10.5.0/3`.
    package init?(rule text: String) {
        guard let rule = ZoneRule(Array(text.utf8)) else { return nil }
        self.init(name: text, firstOffset: 0, rule: rule)
    }

    /// Reads a file of the time zone database. One that counts leap seconds is refused, because the system's clock does not.
    package init?(name: String, file: [UInt8]) {
        // The file has its data twice, first with times of four bytes and then with times of eight.
        guard let old = Counts(in: file[...]), case let data = file.dropFirst(Self.headerSize + old.size(ofTime: 4)),
            let counts = Counts(in: data), counts.leapSeconds == 0, counts.types > 0,
            data.count >= Self.headerSize + counts.size(ofTime: 8)
        else { return nil }
        let times = data.dropFirst(Self.headerSize)
        let indices = times.dropFirst(8 * counts.changes)
        let types = (0..<counts.types).map { indices.dropFirst(counts.changes + 6 * $0).number(ofSize: 4) }
        guard indices.prefix(counts.changes).allSatisfy({ $0 < types.count }), types.allSatisfy({ abs($0) <= 86400 })
        else { return nil }
        self.init(
            name: name, firstOffset: types[0],
            changes: (0..<counts.changes).map { times.dropFirst(8 * $0).number(ofSize: 8) },
            offsets: indices.prefix(counts.changes).map { types[Int($0)] },
            rule: ZoneRule(times.dropFirst(counts.size(ofTime: 8)).filter { $0 != UInt8(ascii: "\n") }))
    }

    /// What the header of a zone's file says about the data that follows.
    private struct Counts {
        let indicators: Int
        let leapSeconds: Int
        let changes: Int
        let types: Int
        let letters: Int

        init?(in bytes: ArraySlice<UInt8>) {
            guard bytes.count >= headerSize, bytes.starts(with: "TZif".utf8) else { return nil }
            let counts = (0..<6).map { bytes.dropFirst(20 + 4 * $0).number(ofSize: 4) }
            guard counts.allSatisfy({ $0 >= 0 }) else { return nil }
            (indicators, leapSeconds, changes) = (counts[0] + counts[1], counts[2], counts[3])
            (types, letters) = (counts[4], counts[5])
        }

        func size(ofTime size: Int) -> Int {
            changes * (size + 1) + types * 6 + letters + leapSeconds * (size + 4) + indicators
        }
    }
}

extension ArraySlice<UInt8> {
    /// The signed number in the first bytes, of which the first is the most significant.
    fileprivate func number(ofSize size: Int) -> Int {
        prefix(size).reduce(self[startIndex] < 0x80 ? 0 : -1) { $0 << 8 | Int($1) }
    }
}
