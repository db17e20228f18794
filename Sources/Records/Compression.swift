/// A way in which logs are compressed. As with tar, a file's first bytes choose the program that unpacks it. A machine
/// that has compressed a log has that program.
package struct Compression: Equatable, Sendable {
    private static let known: [(magic: [UInt8], compression: Compression)] = [
        ([0x1F, 0x8B], .gzip), ([0x1F, 0x9D], .gzip), ([0x50, 0x4B, 0x03, 0x04], Compression("gzip")),
        ([0xFD, 0x37, 0x7A, 0x58, 0x5A, 0x00], .xz), ([0x5D, 0x00, 0x00], .xz),
        ([0x28, 0xB5, 0x2F, 0xFD], .zstd),
        // pzstd begins with a frame that other programs are to skip.
        ([0x50, 0x2A, 0x4D, 0x18], .zstd),
        ([0x04, 0x22, 0x4D, 0x18], Compression("lz4")), ([0x02, 0x21, 0x4C, 0x18], Compression("lz4")),
        (Array("LZIP\u{1}".utf8), Compression("lzip")), ([0x89, 0x4C, 0x5A, 0x4F], Compression("lzop")),
    ]
    private static let suffixes = [
        ".gz", ".xz", ".zst", ".bz2", ".lz4", ".Z", ".zip", ".gzip", ".zstd", ".lzma", ".lz", ".lzo", ".br", ".7z",
    ]

    /// The status 2 of gzip and xz is only a warning, as of garbage after the data.
    private static let gzip = Compression("gzip", successes: [0, 2])
    private static let xz = Compression("xz", successes: [0, 2])
    /// Without this option, zstd refuses what `zstd --long` has written.
    private static let zstd = Compression("zstd", options: ["--long=31"])

    package let program: String
    /// With these arguments, the program unpacks its standard input to its standard output.
    package let arguments: [String]
    package let successes: [Int32]

    private init(_ program: String, options: [String] = [], successes: [Int32] = [0]) {
        self.program = program
        arguments = ["-dc"] + options
        self.successes = successes
    }

    /// Returns `nil` if the bytes are not the beginning of compressed data of a known kind.
    package init?(beginning bytes: [UInt8]) {
        // A line of text may well begin with "BZh", so the mark of the first block, or of the end, has to follow.
        let isBzip2 =
            bytes.starts(with: "BZh".utf8)
            && [Array("1AY&SY".utf8), [0x17, 0x72, 0x45, 0x38]].contains { bytes.dropFirst(4).starts(with: $0) }
        guard
            let found = isBzip2
                ? Compression("bzip2") : Self.known.first(where: { bytes.starts(with: $0.magic) })?.compression
        else { return nil }
        self = found
    }

    package static func hasSuffix(_ name: String) -> Bool { suffix(of: name) != nil }

    /// The name that a file had before it was compressed. Any other name is returned as it is.
    package static func plainName(of name: String) -> String {
        suffix(of: name).map { String(Substring(name.utf8.dropLast($0.utf8.count))) } ?? name
    }

    private static func suffix(of name: String) -> String? {
        guard let dot = name.utf8.lastIndex(of: UInt8(ascii: ".")) else { return nil }
        let ending = String(Substring(name.utf8[dot...]))
        return suffixes.contains(ending) ? ending : nil
    }
}
