import Platform

extension Option {
    static let all = OptionGroup.all.flatMap(\.options)
}

extension OptionGroup {
    static let all: [OptionGroup] = [
        timing, output, commands, results, input, buffer, content, sharing, reports, program,
    ]

    private static let program = OptionGroup(
        title: "To learn more",
        options: [
            Option(.help, "h", help: "show the most useful options") { $0.reply = Help.text(for: $0.mode) }
                .inEveryMode(),
            Option(.helpAll, help: "describe every option") { $0.reply = Help.everything }.inEveryMode(),
            Option(
                .completions, takes: "SHELL", choices: Shell.allCases.map(\.rawValue),
                help: "print completions for bash, zsh or fish"
            ) {
                $0.reply = try ($1.choice(of: "a known shell") as Shell).completions
            },
            Option(.version, "V", help: "show the version") { $0.reply = "pace \(Help.version)\n" }
                .inEveryMode(),
        ])
}
