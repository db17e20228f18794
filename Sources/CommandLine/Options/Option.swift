/// The first word of a command line, if it is one of these; a stream has none.
enum Mode: String, CaseIterable {
    case stream
    case demo
    case wait
    case `try`
    case ctl

    static let subcommands = allCases.filter { $0 != .stream }
}

/// All there is to know about an option. The parser, the help and the completions are made from these.
struct Option: Sendable {
    struct Value: Sendable {
        let placeholder: String
        /// Words worth offering, where there are such.
        var choices: [String] = []

        var isFile: Bool { ["FILE", "PATH", "DIR|URL"].contains(placeholder) }
        var isCommand: Bool { placeholder == "COMMAND..." }
    }

    let name: String
    let letters: String
    let value: Value?
    let help: String
    let apply: @Sendable (inout Arguments, String) throws -> Void
    private(set) var modes: [Mode] = [.stream]
    /// In a stream it has no effect without one option of each of these lists.
    private(set) var needs: [[String]] = []
    /// It cannot work together with any of these options.
    private(set) var excludes: [String] = []

    init(_ name: String, _ letters: String = "", help: String, set: @escaping @Sendable (inout Arguments) -> Void) {
        self.name = name
        self.letters = letters
        self.help = help
        value = nil
        apply = { arguments, _ in set(&arguments) }
    }

    init(
        _ name: String, _ letters: String = "", takes placeholder: String, choices: [String] = [], help: String,
        parse: @escaping @Sendable (inout Arguments, String) throws -> Void
    ) {
        self.name = name
        self.letters = letters
        self.help = help
        value = Value(placeholder: placeholder, choices: choices)
        apply = parse
    }

    func also(in modes: Mode...) -> Option { changing { $0.modes += modes } }
    func only(in modes: Mode...) -> Option { changing { $0.modes = modes } }
    func needing(_ names: String...) -> Option { changing { $0.needs.append(names) } }
    func excluding(_ names: String...) -> Option { changing { $0.excludes = names } }
    func inEveryMode() -> Option { changing { $0.modes = Mode.allCases } }

    private func changing(_ change: (inout Option) -> Void) -> Option {
        var option = self
        change(&option)
        return option
    }
}

struct OptionGroup: Sendable {
    let title: String
    let options: [Option]
}
