/// A way in which rotated logs are compressed. pace runs the program that belongs to the suffix, as tar does, because a
/// machine that has compressed a log has that program.
package struct Compression: Sendable {
    package static let all = [
        Compression(suffix: ".gz", program: "gzip"), Compression(suffix: ".xz", program: "xz"),
        Compression(suffix: ".zst", program: "zstd"), Compression(suffix: ".bz2", program: "bzip2"),
        Compression(suffix: ".lz4", program: "lz4"), Compression(suffix: ".Z", program: "gzip"),
        Compression(suffix: ".zip", program: "gzip"),
    ]

    package let suffix: String
    /// With the option `-dc`, the program unpacks its standard input to its standard output.
    package let program: String
}

extension Compression {
    package init?(ofFile name: String) {
        guard let compression = Self.all.first(where: { name.hasSuffix($0.suffix) }) else { return nil }
        self = compression
    }

    package static func hasCompressedForm(_ path: String) -> Bool {
        all.contains { (try? FileStatus(path: path + $0.suffix)) != nil }
    }

    /// The name that a file had before it was compressed. Any other name is returned as it is.
    package static func plainName(of name: String) -> String {
        String(name.dropLast(Compression(ofFile: name)?.suffix.count ?? 0))
    }
}
