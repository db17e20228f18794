import Messages
import Platform
import Records

/// The command line after `-x`, with the places where a record's text goes. No shell ever sees it.
package struct CommandTemplate {
    package let name: String
    /// Each word, split at the placeholder.
    private let words: [[ArraySlice<UInt8>]]

    package init(words: [String], placeholder: String, isBatched: Bool) throws(Failure) {
        let mark = placeholder.systemBytes
        name = words[0]
        self.words = words.map { Self.split($0.systemBytes, at: mark) }
        let marked = self.words.indices.filter { self.words[$0].count > 1 }
        let safeForm = "sh -c '... \"$1\"' sh \(placeholder)"
        if marked.contains(0) {
            throw .usage(
                "--exec: \(placeholder) cannot be the command, for a record is data; pass it as an argument, as in \(safeForm)"
            )
        }
        if ShellScripts.indices(in: words).contains(where: marked.contains) {
            throw .usage(
                "--exec: \(placeholder) inside a shell script would run records as code; pass it as an argument: \(safeForm)"
            )
        }
        if isBatched, let index = marked.first(where: { words[$0].systemBytes != mark }) {
            throw .usage(
                "--exec: with --batch or --batch-bytes, \(placeholder) must be an argument of its own, not part of \(words[index].quoted)"
            )
        }
    }

    /// Whether records go into the arguments. Otherwise they go to standard input.
    package var hasPlaceholder: Bool { placeholderCount > 0 }
    var placeholderCount: Int { words.reduce(0) { $0 + $1.count - 1 } }
    /// The bytes, with their pointers, that the arguments take without any record.
    var fixedSize: Int { words.reduce(0) { $0 + $1.joined().count + 9 } }

    package func arguments(for runs: [Run]) -> [[UInt8]] {
        var texts: [[UInt8]] = []
        if hasPlaceholder { for run in runs { run.forEachRecord { texts.append(Array($0.text)) } } }
        return words.flatMap { parts in
            parts.count == 1 ? [Array(parts[0])] : texts.map { Array(parts.joined(separator: $0)) }
        }
    }

    /// Why a record cannot be put into the arguments, if so.
    func objection(to text: Bytes, space: Int) -> String? {
        if text.contains(0) { return "it has a NUL, which an argument cannot hold" }
        let longest = words.map { $0.joined().count + ($0.count - 1) * text.count }.max() ?? 0
        guard longest > Program.longestArgument || fixedSize + placeholderCount * text.count > space else { return nil }
        return "with \(text.count.counting("byte")) it is too long for an argument"
    }

    private static func split(_ word: [UInt8], at mark: [UInt8]) -> [ArraySlice<UInt8>] {
        var (parts, start, index) = ([ArraySlice<UInt8>](), 0, 0)
        while index < word.count {
            if word[index...].starts(with: mark) {
                parts.append(word[start..<index])
                start = index + mark.count
            }
            index = max(index + 1, start)
        }
        return parts + [word[start...]]
    }
}
