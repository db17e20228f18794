import Messages
import Pacing
import Platform
import Records
import Timing

/// The command line after `-x`, with the places where a record's text goes. No shell ever sees it.
package struct CommandTemplate {
    private struct Word {
        let pieces: [PlaceholderSyntax.Piece]
        let placeholders: [Placeholder]
        /// The bytes of the pieces that are no placeholders.
        let literals: [UInt8]

        init(_ pieces: [PlaceholderSyntax.Piece]) {
            self.pieces = pieces
            placeholders = pieces.compactMap { if case .placeholder(let found) = $0 { found } else { nil } }
            literals = pieces.compactMap { if case .literal(let byte) = $0 { byte } else { nil } }
        }

        /// The segments of a URL's path that hold a placeholder of the form `:url`.
        var pathSegments: [Word] {
            let path = pieces.prefix { !$0.isLiteral("?") }
            return path.split(omittingEmptySubsequences: false) { $0.isLiteral("/") }.dropFirst()
                .map { Word(Array($0.prefix { !$0.isLiteral("#") })) }
                .filter { $0.placeholders.contains { $0.form == .url } }
        }

        func filled(from record: Record) -> [UInt8] {
            if placeholders.isEmpty { return literals }
            if literals.isEmpty, placeholders.count == 1 { return placeholders[0].filled(from: record) }
            return pieces.reduce(into: []) { bytes, piece in
                switch piece {
                case .literal(let byte): bytes.append(byte)
                case .placeholder(let placeholder): bytes += placeholder.filled(from: record)
                }
            }
        }
    }

    package let name: String
    private let words: [Word]
    let placeholders: [Placeholder]
    private let pathSegments: [Word]
    /// Neighbouring words with placeholders form a group, which is repeated for each record of a batch. If every
    /// placeholder stands for the plain whole text, each word is a group of its own.
    private let groups: [[Word]]
    /// How many bytes the arguments take without any record, including each argument's pointer and terminator.
    private let fixedSize: Int
    /// The most bytes in the arguments that one byte of a record can become.
    private let growth: Int

    package init(words texts: [String], syntax: PlaceholderSyntax, isBatched: Bool) throws(Failure) {
        let words = try texts.map { text throws(Failure) in Word(try syntax.pieces(of: text)) }
        name = texts[0]
        self.words = words
        placeholders = words.flatMap(\.placeholders)
        pathSegments = words.flatMap(\.pathSegments)
        groups = Self.groups(of: words)
        fixedSize = words.reduce(0) { $0 + $1.pieces.count + 9 }
        growth = placeholders.reduce(0) { $0 + $1.growth }
        if let mark = words[0].placeholders.first?.text {
            throw .usage(
                "--exec: \(mark) cannot be the command, because pace never runs a record as code; pass it as an argument, as in \(Self.safeForm(mark))"
            )
        }
        let scriptIndices = ShellScripts.indices(in: texts).filter(words.indices.contains)
        if let found = scriptIndices.flatMap({ words[$0].placeholders }).first {
            let brace = found.field == nil ? "" : "; write \\{ for a brace that is meant for the shell"
            throw .usage(
                "--exec: \(found.text) inside a shell script would run records as code; pass it as an argument: \(Self.safeForm(found.text))\(brace)"
            )
        }
        if isBatched, let index = words.firstIndex(where: { !$0.placeholders.isEmpty && $0.pieces.count > 1 }) {
            throw .usage(
                "--exec: with --batch or --batch-bytes, \(words[index].placeholders[0].text) must be an argument of its own, not part of \(texts[index].quoted)"
            )
        }
    }

    /// Whether records go into the arguments. Otherwise they go to standard input.
    package var hasPlaceholder: Bool { !placeholders.isEmpty }
    package var fields: [Field] { placeholders.compactMap(\.field) }
    package func uses(_ mark: String) -> Bool { placeholders.contains { $0.text == mark } }

    /// Builds the arguments for a batch of records.
    package func arguments(for parcels: [Parcel]) -> [[UInt8]] {
        var arguments: [[UInt8]] = []
        arguments.reserveCapacity(words.count)
        for group in groups {
            if group[0].placeholders.isEmpty { arguments.append(group[0].literals) }
            for parcel in parcels where !group[0].placeholders.isEmpty {
                parcel.forEachRecord { record in
                    for word in group { arguments.append(word.filled(from: record)) }
                }
            }
        }
        return arguments
    }

    private static func groups(of words: [Word]) -> [[Word]] {
        let isPlain = words.flatMap(\.placeholders).allSatisfy { $0.field == nil && $0.form == nil }
        return words.reduce(into: []) { groups, word in
            if !isPlain, !word.placeholders.isEmpty, groups.last?[0].placeholders.isEmpty == false {
                groups[groups.count - 1].append(word)
            } else {
                groups.append([word])
            }
        }
    }

    /// Says which records and batches fit into the arguments of `program`.
    func limits(for program: Program, slots: Int) -> OutputLimits {
        guard hasPlaceholder else { return OutputLimits(slots: slots) }
        // Half of the argument space is for the records' texts, and half is for their pointers and terminators.
        let half = (program.argumentSpace - fixedSize) / 2
        let overhead = placeholders.reduce(0) { $0 + $1.overhead }
        let batch = Cost(records: max(half / overhead, 1), bytes: half / growth)
        let space = program.argumentSpace
        return OutputLimits(batch: batch, slots: slots) { objection(to: $0, space: space) }
    }

    /// Why a record cannot be put into the arguments, or `nil` if it can.
    private func objection(to record: Record, space: Int) -> String? {
        for placeholder in placeholders {
            if let objection = placeholder.objection(to: record) { return objection }
        }
        for segment in pathSegments {
            // A path segment that is empty, `.` or `..` changes the URL's path. Percent-encoding does not help, because
            // clients and servers resolve such segments however they are written.
            let value = segment.filled(from: record)
            guard value.count <= 2, value.allSatisfy({ $0 == UInt8(ascii: ".") }) else { continue }
            return
                "\(segment.placeholders[0].text) is \(value.isEmpty ? "empty" : value.excerpt), which would make the URL point to another path"
        }
        // Each placeholder may add two quotes.
        guard
            fixedSize + (record.text.count + (record.file?.count ?? 0) + 2) * growth
                > min(space, Program.longestArgument)
        else { return nil }
        let sizes = words.map { $0.filled(from: record).count }
        let hasOverlongArgument = sizes.max() ?? 0 > Program.longestArgument
        let totalSize = sizes.reduce(0) { $0 + $1 + 9 }
        guard hasOverlongArgument || totalSize > space else { return nil }
        return "it is too long for an argument (\(record.text.count.counting("byte")))"
    }

    private static func safeForm(_ mark: String) -> String { "sh -c '... \"$1\"' sh \(mark)" }
}
