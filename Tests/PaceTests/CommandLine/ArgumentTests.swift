import Foundation
import Messages
import Testing

@testable import CommandLine

@Suite struct ArgumentTests {
    @Test func gnuHabits() throws {
        let parsed = try settings("-b 1 1s a --count=3 -pb10 - --overflow fail -- -q")
        #expect(parsed.input.operands == ["a", "-", "-q"])
        #expect((parsed.plan.count, parsed.plan.capacity.records, parsed.plan.capacity.overflow) == (3, 10, .fail))
        #expect(parsed.output.stamp == nil && !parsed.reports.isQuiet)
    }

    @Test(arguments: [
        ("-i 1s 2s", "2s"), ("-r 1/s 2s", "2s"), ("--limit 1/s 5", "5"), ("--limit 1/s a/b", "a/b"),
        ("--limit 1/s 2s f", "f"), ("--limit 1/s 0 f", "f"), ("1s demo", "demo"),
    ])
    func whichOperandsAreFiles(line: String, file: String) throws {
        #expect(try settings(line).input.operands == [file])
    }

    @Test(arguments: [
        ("", "'pace 1s'"), ("fast", "like 1s or a rate like 30/m"), ("app.log", "pace 1s app.log"), ("-1s", "pace 1s"),
        ("1s --bufer 3", "did you mean --buffer?"), ("1s --buf 3", "did you mean --buffer?"),
        ("1s -buffer 3", "did you mean --buffer?"), ("1s -o drop", "'drop-oldest' or 'drop-newest'"),
        ("1s -o drop-old", "--overflow: 'drop-old' is not a policy; did you mean 'drop-oldest'?"),
        ("1s -t isoo", "did you mean 'iso'?"), ("1s -n", "--count needs a value"), ("1s --plain=1", "takes no value"),
        ("1s -p -t iso", "--plain and --timestamp"), ("-i 1s -r 1/s", "--interval and --rate"),
        ("1s -n -1", "negative"), (#"1s --key a\d"#, "[0-9]"), ("1s --undelivered -", "./-"), ("-i 5/s", "--rate"),
        ("-r 1s", "--interval"), ("1s --burst 0", "the least is 1"), ("--limit 1/s --burst 2", "--burst"),
        ("--limit 1/s 0/s", "nothing through"), ("demo -n 1", "--count is for a stream, not for 'pace demo'"),
        ("1s env -u X", "to run env for each record, put -x before it"), ("-L fast", "100k, 1M or 1MB/s"),
        ("-qlL10", "pace -p 10/s"), ("1s -l", "pace -p 100/s"),
        ("-L 1M -t iso --csv", "with --timestamp or --csv"), ("-L 1M --limit 5/s", "100MB/h"),
        ("1s --mark-drops -0", "--null"),
        ("1s --pass a --share x", "--pass and --share"),
        ("1s --cost-field 1", "in units"), ("9units/s", "--cost-field"), ("try x 9units/s", "--cost"),
        ("1s --retry 1 --retry-on 0 -x a", "1 to 255"),
        ("1s-3s", "pace 1s --jitter 2s"), ("1-3m", "pace 1m --jitter 2m"), ("1s -P4 -x a", "use -j 4"),
        ("1s -P 4 -x a", "use -j 4"), ("-P 4 1s -x a", "use -j 4"), ("1s --no-timestamp", "use -p"),
        ("9600baud", "write 960B/s"), ("-L 115200baud", "write 11520B/s"), ("10/s 100/m", "write --limit 100/m"),
        ("1s -pP12", "use -j 12"), ("1s -t none", "use -p"), ("--delay 3s", "pace 3s"), ("--sleep=5", "pace 5"),
        ("1s --retries 2 -x a", "--retry 2"), ("-x a", "pace 0 -x"), ("urls.txt -x a", "pace 0 urls.txt -x"),
        ("1s -t %1000Y", "the most is 999"), ("1s -t %_099999999999999999999d", "too wide"),
    ])
    func mistakesSayWhatToType(line: String, advice: String) {
        let failure = #expect(throws: Failure.self) { try settings(line) }
        #expect(failure?.status == .usage)
        #expect(failure?.message.contains(advice) == true, "\(failure?.message ?? "")")
    }

    @Test(arguments: [("fast", false), ("wiat", true)]) func onlyALikelySubcommandIsSuggested(
        word: String, isSuggested: Bool
    ) {
        #expect(#expect(throws: Failure.self) { try settings(word) }?.message.contains("'pace wait'") == isSuggested)
    }

    @Test func noMessageShowsAPassword() {
        let failure = #expect(throws: Failure.self) { try settings("try k 1h redis://me:a:b@c@host:1") }
        #expect(failure?.message.asMessage == "pace: 'pace try' reads no input; leave out 'redis://me:@host:1'\n")
    }

    @Test func messagesEscapeControlCharacters() {
        #expect(
            ("a\u{1B}[2J\n\u{9B}" + String(systemBytes: [0xE9])).asMessage == "pace: a\\x1b[2J\\n\\xc2\\x9b\\xe9\n")
    }

    @Test(arguments: [[0xE9, 0x41], [0xF4, 0x8F, 0xB8, 0x80], [0xC3, 0xA9, 0xC3]] as [[UInt8]])
    func argumentsKeepTheirBytes(bytes: [UInt8]) {
        #expect(String(systemBytes: bytes).systemBytes == bytes)
    }

    func reply(to line: String) throws -> String {
        guard case .reply(let text) = try invocation(line) else { return "" }
        return text
    }

    @Test func theHelpFitsTwoScreensAndShowsWhatJobsNeed() throws {
        let help = try reply(to: "--help")
        #expect(help.count { $0 == "\n" } <= 50 && help.hasPrefix("Examples:"))
        for option in ["-x, --exec", "-j, --jobs", "--retry N", "--state FILE", "--backoff "] {
            #expect(help.contains("  " + option))
        }
        #expect(try reply(to: "help") == help)
        #expect(try settings("help -i 1s").input.operands == ["help"])
    }

    @Test func theLongHelpNamesEveryOptionAndNoHelpIsTooWide() {
        #expect(Option.all.map(\.name).filter { !Help.everything.contains("--\($0)") } == [])
        let all = Help.everything + Mode.allCases.map(Help.text).joined()
        #expect(all.split(separator: "\n").filter { $0.count > 80 } == [])
    }

    @Test(arguments: [("wait", "--timeout"), ("try", "--cost"), ("ctl", "--share"), ("demo", "--overflow")])
    func eachSubcommandHasItsOwnHelp(subcommand: String, option: String) throws {
        let help = try reply(to: subcommand + " --help")
        #expect(help.hasPrefix("Usage: pace " + subcommand) && help.contains(option) && !help.contains("--batch"))
    }

    @Test func theManPageDescribesExactlyTheOptionsOfTheTable() throws {
        let page = try String(contentsOfFile: projectRoot + "/man/pace.1", encoding: .utf8)
        let items = page.split(separator: "\n").filter { $0.hasPrefix(".It Fl") }
        let described = items.map { item in item.matches(of: /Fl (\S+)/).map { String($0.1) } }
        let expected = Option.all.map { $0.letters.map(String.init) + ["-\($0.name)"] }
        #expect(Set(described).symmetricDifference(expected) == [])
    }

    @Test func theTableHasOneRowForEachNameAndLetter() {
        #expect(Option.all.map(\.name.rawValue).sorted() == OptionName.allCases.map(\.rawValue).sorted())
        #expect(Set(Option.all.flatMap(\.letters)).count == Option.all.flatMap(\.letters).count)
    }

    @Test(arguments: [
        ("csh -c {}", true), ("/bin/tcsh -fc {}", true), ("tcsh -c x {}", false), ("pwsh -c x {}", true),
        ("pwsh -NoProfile -Command {}", true), ("pwsh -cwa x {}", false), ("pwsh -File x -c {}", false),
        ("su -c {} ann", true), ("su - ann -lc{}", true), ("su ann --session-command={}", true),
        ("su ann -c x sh {}", false), ("runuser ann -c {}", true), ("runuser -u ann -- grep -c {}", false),
        ("script -qc {} out", true), ("script --command {}", true), ("script -c x {}", false),
        ("./script -c {}", false), ("/usr/bin/script -c {}", true),
        ("flock lock -c {}", true), ("flock -w 5 -x lock --command {}", true), ("flock lock grep -c {}", false),
        ("flock {} -c x", false), ("sudo flock lock sh -c {}", true),
    ])
    func aRecordIsNeverTheScriptOfAProgramThatStartsAShell(command: String, isRefused: Bool) {
        #expect("\(Result { try settings("1s -x " + command) })".contains("inside a shell script") == isRefused)
    }
}
