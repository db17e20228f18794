import Messages
import Records

/// Writes a command as a line that a POSIX shell would run with exactly the same arguments and input.
struct ShellLine {
    /// The words that a shell treats specially where the name of a command is expected.
    private static let reservedWords: [[UInt8]] =
        "case do done elif else esac fi for function if in select then time until while".utf8.split(separator: .space)
        .map(Array.init)

    /// Whether control characters are written as escapes, so that they cannot act on a terminal.
    private let escapesControls: Bool
    /// The name of the command, as it is written.
    private var name: [UInt8] = []

    init(running name: [UInt8], escapesControls: Bool) {
        self.escapesControls = escapesControls
        let isSpecial = name.contains { $0.isOne(of: "=%") } || Self.reservedWords.contains(name)
        self.name = isPlain(name) && !isSpecial ? name : quoted(name)
    }

    /// - Parameter arguments: The first is the name of the command.
    func append(arguments: [[UInt8]], input: [UInt8]?, to line: inout [UInt8]) {
        if let input { line += Array("printf ".utf8) + quoted(format(for: input)) + " | ".utf8 }
        line += name
        for argument in arguments.dropFirst() {
            line.append(.space)
            line += isPlain(argument) ? argument : quoted(argument)
        }
        line.append(.newline)
    }

    private func isPlain(_ word: [UInt8]) -> Bool {
        // zsh expands a word that begins with an equals sign.
        word.first?.isOne(of: "=") == false && word.allSatisfy { $0.isAlphanumeric || $0.isOne(of: "_@%+=:,./-") }
    }

    private func quoted(_ word: [UInt8]) -> [UInt8] {
        if escapesControls, case let text = String(systemBytes: word), text.escaped != text {
            let protected = word.flatMap { $0.isOne(of: #"\'"#) ? [.backslash, $0] : [$0] }
            return Array("$'\(String(systemBytes: protected).escaped)'".utf8)
        }
        let apostrophe = UInt8(ascii: "'")
        let parts = word.split(separator: apostrophe, omittingEmptySubsequences: false)
        return [apostrophe] + parts.joined(separator: #"'\''"#.utf8) + [apostrophe]
    }

    /// The format with which printf writes exactly these bytes.
    private func format(for bytes: [UInt8]) -> [UInt8] {
        var format: [UInt8] = []
        for byte in bytes {
            // printf would take a format that begins with a dash for an option.
            let needsNumber = byte < .space || byte == 0x7F || byte.isOne(of: "-") && format.isEmpty
            if byte == .newline {
                format.append("\\n")
            } else if needsNumber {
                format += [.backslash] + [byte >> 6, byte >> 3 & 7, byte & 7].map { UInt8(ascii: "0") + $0 }
            } else {
                format += byte.isOne(of: #"%\"#) ? [byte, byte] : [byte]
            }
        }
        return format
    }
}
