import Messages

/// The help texts, made from the option table.
enum Help {
    static let version = "1.0.0"
    private static let width = 80

    private static let opening = """
        Examples:
          tail -f app.log | pace 1s              at most one line a second, with stamps
          pace -p 30/m --burst 5 urls.txt        30 a minute, up to 5 back to back
          pace 5/s urls.txt -x curl -gfsS --proto '=http,https' --url {}  fetch each URL
          sensor | pace 1s -b 1 -o drop-oldest   the latest value, once a second
          pace 5/s --drop --pass ERROR app.log   a sample of a log, and all its errors
          pace -p 30/m --state job urls.txt      after a crash, go on where it was

        Usage: pace [OPTION...] PACE [FILE...] [-x COMMAND [ARG...]]
               pace wait | try NAME PACE
               pace ctl PATH status | set PACE | pause | resume | step | flush | stop
               pace ctl --share NAME status | reset
               pace demo [PACE]

        Lets lines out of a stream no faster than PACE: an interval (250ms, 1s, 1h30m)
        or a rate (30/m, 5/2s, 960B/s). It reads the FILEs, or standard input.

        """

    /// The text of --help. It describes the everyday options and only names the others, so that it fits on two screens.
    static var summary: String {
        let others = OptionGroup.all.dropFirst().map { group in
            wrapped(group.options.map { "--" + $0.name }, after: group.title + ":")
        }
        let closing = "'pace --help-all' describes each option; 'man pace' is the reference.\n"
        return [opening, described(OptionGroup.all[0]), others.joined(), closing].joined(separator: "\n")
    }

    static var everything: String {
        ([opening] + OptionGroup.all.map(described)).joined(separator: "\n")
    }

    private static func described(_ group: OptionGroup) -> String {
        group.options.reduce("\(group.title):\n") { text, option in
            let indent = option.letters.isEmpty ? "      " : "  "
            let names = indent + spelling(option)
            let column = 26
            let lead = names.count < column - 1 ? names.padded(to: column) : names + "\n" + "".padded(to: column)
            return text + lead + option.help + "\n"
        }
    }

    private static func spelling(_ option: Option) -> String {
        option.letters.map { "-\($0), " }.joined() + "--\(option.name)"
            + (option.value.map { " " + $0.placeholder } ?? "")
    }

    private static func wrapped(_ items: [String], after title: String) -> String {
        var lines = [title]
        for item in items {
            if lines[lines.count - 1].count + 1 + item.count > width { lines.append("   ") }
            lines[lines.count - 1] += " " + item
        }
        return lines.map { $0 + "\n" }.joined()
    }
}
