import Commands
import Messages
import Platform

/// Advice for a command after -x that runs, but probably does not get the arguments that its author meant.
struct CommandHints {
    /// What a shell writes for the placeholders of GNU parallel, if the record is its first argument.
    private static let formsOfParallel = [
        ("{.}", "${1%.*}"), ("{/}", "${1##*/}"), ("{//}", #"$(dirname "$1")"#), ("{/.}", #"$(basename "${1%.*}")"#),
        ("{#}", "$PACE_SEQ"), ("{%}", "$PACE_SLOT"),
    ]
    /// The options of pace that other programs seldom have.
    private static let ownOptions: [OptionName] = [
        .jobs, .jobsPerKey, .workers, .state, .backoff, .adapt, .halt, .haltAfter, .keepOrder, .undelivered, .burst,
    ]

    private let arguments: Arguments
    private let words: [String]
    private let program: String

    /// Returns `nil` without a command.
    init?(for arguments: Arguments) {
        guard let name = arguments.commandWords.first(where: { $0 != "--" }) else { return nil }
        self.arguments = arguments
        words = arguments.commandWords
        program = Path.lastName(of: name)
    }

    var all: [String] {
        let onRecords = arguments.has(.workers) ? nil : atFormOfParallel ?? atNumberedField ?? atMissingURL
        return [atTyping, onRecords, atLateOption].compactMap { $0 }
    }

    private var atTyping: String? {
        guard !arguments.has(.tick), arguments.operands.isEmpty, Descriptor.standardInput.isTerminal else { return nil }
        return "waiting for you to type lines; to run the command again and again without input, add --tick"
    }

    private var atFormOfParallel: String? {
        guard !arguments.has(.fields), !arguments.has(.csv),
            let (form, script) = Self.formsOfParallel.first(where: { form, _ in
                form != arguments.placeholder && words.contains { $0.replacing("$" + form, with: "").contains(form) }
            })
        else { return nil }
        return "\(form) is a placeholder of GNU parallel, and is passed to the command as it stands; "
            + "let a shell fill it in: -x sh -c '\(program) ... \"\(script)\"' sh \(arguments.placeholder)"
    }

    private var atNumberedField: String? {
        guard !arguments.has(.fields), !arguments.has(.csv),
            let field = template(arguments.syntaxWithFields)?.fields.first(where: { !$0.isPath })
        else { return nil }
        return UnfilledBraces.adviceOnFields(for: field)
    }

    private var atMissingURL: String? {
        let readsInput = words.contains { word in
            ["@-", "/dev/stdin", "--config"].contains(where: word.contains) || word == "-" || word.hasPrefix("-K")
        }
        guard program == "curl", !arguments.has(.tick), !readsInput,
            template(arguments.placeholderSyntax)?.hasPlaceholder == false
        else { return nil }
        return "curl does not read the record from its standard input; to pass each record as the URL, add --url {}"
    }

    /// A -j counts only after a placeholder, because make and others take that option themselves.
    private var atLateOption: String? {
        let afterPlaceholder = words.drop { !$0.contains(arguments.placeholder) }
        let jobs = afterPlaceholder.first { $0.hasPrefix("-j") && $0.dropFirst(2).allSatisfy(\.isDigit) }
        let long = words.dropFirst().first { word in
            Self.ownOptions.contains { !arguments.has($0) && (word == "--\($0)" || word.hasPrefix("--\($0)=")) }
        }
        guard let option = (arguments.has(.jobs) ? nil : jobs) ?? long else { return nil }
        return "\(option) is passed to \(program); if it is meant for pace, put it before -x"
    }

    private func template(_ syntax: PlaceholderSyntax) -> CommandTemplate? {
        try? CommandTemplate(words: words, syntax: syntax, isBatched: false)
    }
}
