import Messages

/// The help texts, made from the option table.
enum Help {
    static let version = "3.0.0"
    /// The column at which the description of each option begins.
    private static let column = 26

    private static let introduction = """
        Examples:
          tail -f app.log | pace 1s              at most one line a second, with stamps
          pace -p 30/m --burst 5 urls.txt        30 a minute, up to 5 back to back
          pace 5/s urls.txt -x curl -gfsSL --proto '=http,https' --url {}  fetch URLs
          pace 5/s --drop --pass ERROR app.log   a sample of a log, and all its errors
          pace -p 30/m --state job urls.txt      after a crash, go on where it was

        Usage: pace [OPTION...] PACE [FILE...] [-x COMMAND [ARG...]]
               pace wait | try NAME PACE         take one turn, for use in a script
               pace ctl ...                      steer or inspect a run
               pace demo                         see what pacing does

        Copies records (by default lines) from the FILEs or standard input no faster
        than PACE: an interval (250ms, 1h30m), a rate (30/m, 960B/s), or 0 for no wait.

        """

    /// The text of `pace --help`. It describes only the most useful options, so that it fits on two screens.
    static var summary: String {
        let groups = OptionGroup.all.map { described($0.options.filter(\.isInSummary), under: $0.title) }
        let closing = "More: 'pace --help-all', 'pace wait --help', 'pace ctl --help' and 'man pace'.\n"
        return [introduction, groups.joined(), closing].joined(separator: "\n")
    }

    static var everything: String {
        ([introduction] + OptionGroup.all.map { described($0.options, under: $0.title) }).joined(separator: "\n")
    }

    /// The text that --help prints in `mode`.
    static func text(for mode: Mode) -> String {
        guard let introduction = introduction(to: mode) else { return summary }
        let options = Option.all.filter { $0.modes.contains(mode) && $0.modes != Mode.allCases }
        return introduction + "\n\n" + described(options, under: "Options", in: mode)
    }

    private static func introduction(to subcommand: Mode) -> String? {
        switch subcommand {
        case .stream:
            nil
        case .demo:
            """
            Usage: pace demo [OPTION...] [PACE]

            Plays six lines that arrive at erratic times through PACE (default 1s), and
            draws when each line arrived and when it was released.
            """
        case .wait:
            """
            Usage: pace wait [OPTION...] NAME PACE [-x COMMAND [ARG...]]

            Waits for one turn, and exits. All processes that use NAME share PACE, so a
            script can call this before each request:

              pace wait github 30/m && ./request
              pace wait gpu --shared-jobs 2 -x ./train     at most two run at once

            With --limit or --shared-jobs, PACE may be left out. 'pace try' gives up
            instead of waiting.
            """
        case .try:
            """
            Usage: pace try [OPTION...] NAME PACE [-x COMMAND [ARG...]]

            Takes one turn if a turn is free now, and otherwise exits 75 at once. All
            processes that use NAME share PACE. To send at most one alert an hour:

              pace try disk-alert 1h && ./alert
            """
        case .ctl:
            """
            Usage: pace ctl PATH COMMAND
                   pace ctl --state FILE COMMAND
                   pace ctl --share NAME COMMAND

            Commands for a run that was started with --control PATH or --state FILE:
              status                  print how many records were read, released and so on
              set PACE                change the pace
              jobs N                  change how many commands run at once
              clear-holds             end the waits that servers have asked for
              pause, resume           stop releasing records, and start again
              step                    release one record during a pause
              flush                   release all that has been read, despite the pace
              stop                    let running commands finish, and end the run

            Commands for the job that --state FILE remembers, running or not:
              status                  print how far the job has come, and what it waits for
              failed                  list the failed records, each with its reason
              clear-holds             forget the waits that servers have asked for

            Commands for a shared name:
              status                  print its pace, limits, slots and next turn
              reset                   forget all turns and holds of the name
            """
        }
    }

    /// Returns an empty text if there are no options.
    private static func described(_ options: [Option], under title: String, in mode: Mode = .stream) -> String {
        guard !options.isEmpty else { return "" }
        return options.reduce("\(title):\n") { text, option in
            let indent = option.letters.isEmpty ? "      " : "  "
            let names = indent + spelling(option)
            let lead = names.count < column - 1 ? names.padded(to: column) : names + "\n" + "".padded(to: column)
            return text + lead + (option.helpInModes[mode] ?? option.help) + "\n"
        }
    }

    private static func spelling(_ option: Option) -> String {
        option.letters.map { "-\($0), " }.joined() + "--\(option.name)"
            + (option.value.map { " " + $0.placeholder } ?? "")
    }
}
