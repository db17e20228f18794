import Messages
import Records

/// The path of a file, read as that of a rotation of one log. A name only suggests what a file is.
struct RotationName {
    /// How much the name alone suggests a rotation.
    enum Form {
        /// Well-known rotators give such names: `app.log.2`, `app.log-20260301`, `app.log.old`, `app.2.log`,
        /// `app__2026-03-01_00-00-00.log`, or `@4000000069a381ff0c1d2e3f.s` for `current`.
        case conventional
        /// The log's whole name is followed by a number, but `redis_6380` and `app.log.1.txt` may be something else.
        case possible
        /// The file is a draft or a checksum of a rotation, as `app.log.1.tmp` is.
        case sidecar
        case unknown
    }

    private static let variable = NameShape.variable
    private static let leastDigitsOfDate = 8
    private static let sidecarWords = Set(
        ["tmp", "temp", "part", "partial", "swp", "lock", "sha", "md", "sum", "crc", "sig", "asc"].map {
            Array($0.utf8)
        })

    /// The path without a suffix for compression, and with `#` for each number that is not part of the log's name. All
    /// rotations of one rotator have the same pattern, and `worker-2.log.1` does not have that of `worker-1.log.1`.
    let pattern: String
    let form: Form
    /// Whether the file's own name begins as the log's does, up to the log's extension.
    let beginsAsLog: Bool
    /// Whether the name begins as the log's does except for a number, as that of a neighbouring log would.
    let isOfNeighbour: Bool
    /// The numbers that the rotator has added.
    private let numbers: [NameToken]
    /// Whether the name ends in a word that is neither the log's nor a known suffix for compression.
    private let hasAddedEnding: Bool

    /// - Parameters:
    ///   - path: It is relative to the directory of the log.
    ///   - log: The last component of the log's path.
    init(_ path: String, of log: String) {
        let plainPath = Compression.plainName(of: path)
        let (tokens, logTokens) = (NameToken.split(Path.lastName(of: plainPath)), NameToken.split(log))
        let name = NameShape(of: tokens, log: logTokens)
        let folder = NameShape(of: NameToken.split(Self.folder(of: plainPath) ?? ""), log: logTokens)
        numbers = folder.numbers + name.numbers
        pattern = String(systemBytes: folder.bytes.isEmpty ? name.bytes : folder.bytes + "/".utf8 + name.bytes)
        let stem = NameToken.split(Self.stem(of: log))
        beginsAsLog = tokens.starts(with: stem)
        isOfNeighbour = !beginsAsLog && tokens.starts(with: stem) { $0 == $1 || $0.isNumber && $1.isNumber }
        hasAddedEnding = plainPath == path && name.endsInAddedWord
        form =
            Self.sidecarWords.contains(name.lastAddedWord)
            ? .sidecar : Self.form(of: name.bytes, log: log.systemBytes, isDate: Self.isDate(name.numbers))
    }

    /// Whether other files could have the same pattern.
    var hasNumber: Bool { !numbers.isEmpty }
    var isInFolder: Bool { Self.folder(of: pattern) != nil }

    /// The patterns that a proven rotation of this name shows. If the file is compressed and has a suffix that pace does
    /// not know, the rotations that are not compressed yet lack that suffix.
    func patterns(isPacked: Bool) -> [String] {
        let plain = Self.stem(of: pattern)
        return isPacked && hasAddedEnding && plain.utf8.contains(Self.variable) ? [plain, pattern] : [pattern]
    }

    /// Whether the numbers are a moment with its year first, so that later rotations have greater labels.
    var isSortable: Bool {
        guard Self.isDate(numbers), let first = numbers.first?.bytes else { return false }
        let isYear = first.count != 6 && first.count >= 4 && ["19", "20"].contains { first.starts(with: $0.utf8) }
        return isYear && numbers.allSatisfy(\.isDecimal) || first.count >= 10
    }

    var label: [Int] { numbers.flatMap(\.sortKey) }

    /// Is greater for a later rotation, if the rotator counts as most do: an older rotation has a higher count, but an
    /// earlier date. `app.log.old` comes before any of those.
    var rank: [Int] { Self.isDate(numbers) ? label : label.map(-) }

    /// The name of a log without its extension.
    private static func stem(of log: String) -> String {
        let bytes = log.systemBytes
        return String(systemBytes: bytes.dropLast(ending(of: bytes).count))
    }

    /// The folder of a relative path or of a pattern, if it has one.
    static func folder(of path: String) -> String? {
        path.utf8.contains(UInt8(ascii: "/")) ? Path.parent(of: path) : nil
    }

    static func isFolder(_ name: String, of pattern: String, log: String) -> Bool {
        folder(of: pattern)?.systemBytes == NameShape(of: NameToken.split(name), log: NameToken.split(log)).bytes
    }

    /// How the names of all files of a pattern begin.
    static func prefix(of pattern: String) -> String {
        String(systemBytes: Path.lastName(of: pattern).systemBytes.prefix { $0 != variable })
    }

    /// How the names begin that are worth reading as conventional or possible rotations of a log.
    static func prefixes(ofRotationsOf log: String) -> [String] { log == "current" ? [log, "@"] : [stem(of: log)] }

    /// The names of the logs from which a rotator might have made a file's name, the longest first.
    static func possibleLogs(of file: String) -> [String] {
        let name = Compression.plainName(of: file).systemBytes
        let ending = ending(of: name)
        var candidates = name.first == UInt8(ascii: "@") ? [Array("current".utf8)] : []
        for end in name.indices.dropFirst().reversed() where !name[end - 1].isDigit || !name[end].isDigit {
            let rest = name[end...].drop { $0.isOne(of: ".-_") }
            guard rest.first?.isDigit == true || rest.elementsEqual("old".utf8) else { continue }
            candidates += ending.isEmpty ? [Array(name[..<end])] : [Array(name[..<end] + ending), Array(name[..<end])]
        }
        return ([name] + candidates).map { String(systemBytes: $0) }.filter { $0 != file }
    }

    /// What the names that differ only in a date have in common.
    static func withoutDates(_ name: String) -> String {
        let tokens = NameToken.split(name)
        return String(systemBytes: tokens.flatMap { $0.mayBePartOfDate ? [variable] : $0.bytes })
    }

    // MARK: Conventions

    private static func isDate(_ numbers: [NameToken]) -> Bool {
        numbers.reduce(0) { $0 + $1.bytes.count } >= leastDigitsOfDate
    }

    /// The extension of a name, with its dot. A number is no extension.
    private static func ending(of name: [UInt8]) -> ArraySlice<UInt8> {
        guard let dot = name.lastIndex(of: .dot), dot > 0, !name[dot...].contains(where: \.isDigit) else { return [] }
        return name[dot...]
    }

    private static func form(of shape: [UInt8], log: [UInt8], isDate: Bool) -> Form {
        func isLabel(_ text: ArraySlice<UInt8>) -> Bool {
            text.contains(variable) && text.allSatisfy { $0 == variable || $0.isOne(of: ".-_:+TWwZ") }
        }
        if log.elementsEqual("current".utf8), ["@##.s", "@##.u"].contains(where: { shape.elementsEqual($0.utf8) }) {
            return .conventional
        }
        if shape.starts(with: log) {
            let added = shape.dropFirst(log.count)
            if added.isEmpty || added.elementsEqual(".old".utf8) { return .conventional }
            let hasSeparator = added.first?.isOne(of: ".-_") == true
            guard added.dropFirst(hasSeparator ? 1 : 0).first == variable, hasSeparator || isDate else {
                return .unknown
            }
            let hasAddedEnding = [".old", ".log"].contains { added.suffix(4).elementsEqual($0.utf8) }
            let isNumberedName = !isDate && added.first != .dot && !log.contains(.dot)
            return isLabel(added.dropLast(hasAddedEnding ? 4 : 0)) && !isNumberedName ? .conventional : .possible
        }
        let ending = ending(of: log)
        let added = shape.dropFirst(log.count - ending.count).dropLast(ending.count)
        guard shape.starts(with: log.dropLast(ending.count)), shape.suffix(ending.count) == ending, isLabel(added)
        else {
            return .unknown
        }
        // `worker-2.log` and `app_8080.log` are usually logs of their own.
        return isDate || added.first == .dot ? .conventional : .unknown
    }
}
