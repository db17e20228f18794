import Messages
import Platform

/// An operand of -f that stands for all the matching files in one directory.
package struct FilePattern {
    let operand: String
    private let pattern: String

    /// Returns `nil` if the operand is the name of a single file.
    init?(_ operand: String) {
        pattern = Path.lastName(of: operand)
        self.operand = operand
        guard Self.isWild(pattern), (try? FileStatus(path: operand, followingLinks: false)) == nil else { return nil }
    }

    var directory: String { Path.parent(of: operand) }

    func matches(_ name: String) -> Bool { name == pattern || Path.name(name, matches: pattern) }

    /// Whether a file matches, or did before it was compressed.
    func concerns(_ name: String) -> Bool { matches(name) || matches(Compression.plainName(of: name)) }

    static func isWild(_ text: String) -> Bool { text.utf8.contains(where: "*?[".utf8.contains) }

    package static func refuseWildDirectory(in operand: String) throws(Failure) {
        let wildPart = sequence(first: Path.parent(of: operand)) {
            [".", "/"].contains($0) ? nil : Path.parent(of: $0)
        }
        .first { isWild(Path.lastName(of: $0)) }
        guard let wildPart, (try? FileStatus(path: wildPart)) == nil else { return }
        throw .usage(
            "\(operand): a wildcard cannot stand in the name of a directory; give a pattern for each directory")
    }
}

extension Path {
    /// The path of another file in the directory of `operand`, written the way that `operand` is.
    static func sibling(_ name: String, of operand: String) -> String {
        // A file that is named `-` must not be taken for standard input.
        operand.utf8.contains(UInt8(ascii: "/")) || name == "-" ? join(parent(of: operand), name) : name
    }
}
