/// The subcommand that the first word of the command line names, or `stream` if there is no subcommand.
enum Mode: String, CaseIterable {
    case stream
    case demo
    case wait
    case `try`
    case ctl

    static let subcommands = allCases.filter { $0 != .stream }
}

/// The definition of one option. The parser, the help and the completions are all made from these definitions.
struct Option: Sendable {
    /// Describes the value that an option takes.
    struct Value: Sendable {
        let placeholder: String
        /// The values that shell completion offers, if any.
        var choices: [String] = []

        var isFile: Bool { ["FILE", "PATH", "DIR|URL"].contains(placeholder) }
        var isCommand: Bool { placeholder == "COMMAND..." }
    }

    let name: OptionName
    let letters: String
    let value: Value?
    let help: String
    let apply: @Sendable (inout Arguments, String) throws -> Void
    private(set) var modes: [Mode] = [.stream]
    /// The options without which this option has no effect in a stream. At least one option from each inner list must
    /// be given.
    private(set) var needs: [[OptionName]] = []
    /// The options that cannot be used together with this option.
    private(set) var excludes: [OptionName] = []
    /// Whether `pace --help` describes the option. `--help-all` describes every option.
    private(set) var isInSummary = false
    /// The help line for each subcommand in which the option means something else than it does in a stream.
    private(set) var helpInModes: [Mode: String] = [:]

    init(_ name: OptionName, _ letters: String = "", help: String, set: @escaping @Sendable (inout Arguments) -> Void) {
        self.name = name
        self.letters = letters
        self.help = help
        value = nil
        apply = { arguments, _ in set(&arguments) }
    }

    init(
        _ name: OptionName, _ letters: String = "", takes placeholder: String, choices: [String] = [], help: String,
        parse: @escaping @Sendable (inout Arguments, String) throws -> Void
    ) {
        self.name = name
        self.letters = letters
        self.help = help
        value = Value(placeholder: placeholder, choices: choices)
        apply = parse
    }

    func also(in modes: Mode...) -> Option { changing { $0.modes += modes } }
    func also(in mode: Mode, help: String) -> Option { also(in: mode).changing { $0.helpInModes[mode] = help } }
    func inSummary() -> Option { changing { $0.isInSummary = true } }
    func only(in modes: Mode...) -> Option { changing { $0.modes = modes } }
    func needing(_ names: OptionName...) -> Option { changing { $0.needs.append(names) } }
    func excluding(_ names: OptionName...) -> Option { changing { $0.excludes = names } }
    func inEveryMode() -> Option { changing { $0.modes = Mode.allCases } }

    private func changing(_ change: (inout Option) -> Void) -> Option {
        var option = self
        change(&option)
        return option
    }
}

/// Options that the help lists together under one title.
struct OptionGroup: Sendable {
    let title: String
    let options: [Option]
}
