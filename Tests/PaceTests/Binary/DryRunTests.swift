import Testing

@testable import CommandLine

@Suite struct DryRunTests {
    /// The times under a calendar are left out, because they depend on when the test runs.
    @Test(arguments: ModeTests.modes.filter { !$0.isRandom && !$0.options.contains("@") }, ["", "-x"])
    func itAgreesWithARealRun(mode: ModeTests.Mode, output: String) async throws {
        let text = ModeTests.records.map { $0 + "\n" }.joined()
        let rig = try Rig("-pq \(mode.options)" + (output.isEmpty ? "" : " -x 0")).play(text)
        let options = mode.options.split(separator: " ").map { "'\($0)'" }.joined(separator: " ")
        let run = try await sh(
            "printf '\(text)' > in; pace -q --dry-run \(options) in \(output.isEmpty ? "" : "-x echo {}"); ls -A >&2")
        let shown = run.lines.flatMap { line in
            line.matches(of: /#\d+/).map {
                "\($0.output) at \(Int((Double(line.prefix { $0 != " " })! * 1000).rounded()))"
            }
        }
        let real = zip(rig.releases, rig.milliseconds).map { "\($0.text.drop { $0 != "#" }) at \($1)" }
        #expect(shown == real && !real.isEmpty && run.err.hasSuffix("\nin\n"))
    }

    @Test func theSummaryNamesTheTimeItsCauseAndWhatItAssumes() async throws {
        let run = try await sh(
            """
            { echo id; seq 17 2516; } > users.csv
            pace 30/m --limit 1000/d --dry-run --csv users.csv -x echo -g --url 'https://h/{id:url}?a=1&b=2' | head -n 9999
            """)
        #expect(
            run.lines.prefix(2) == [
                "0.000000 echo -g --url 'https://h/17?a=1&b=2'", "2.000000 echo -g --url 'https://h/18?a=1&b=2'",
            ])
        #expect(run.err.contains(/2500 records would take 2d 1\dm, until \w{3} \d\d:\d\d; --limit 1000\/d causes most/))
        #expect(run.err.contains("every command succeeds at once"))
    }

    @Test(arguments: ["sh", "bash"], ["printf '<%s>' {}", "cat"])
    func aShellRunsExactlyTheCommand(shell: String, command: String) async throws {
        let run = try await sh(
            #"""
            printf '%s\0' "it's" '-n 100%' 'a\n"$HOME" `id` *' $'two\nlines\r' $'\033\xff7' '=x' '~' '#' > in
            pace -p0 0 in -x \#(command) > real; pace -pq0 0 --dry-run in -x \#(command) 2> err | \#(shell) | cmp - real
            """#)
        #expect(run == Outcome())
    }

    @Test(needs("script"), onLinux("this form of script")) func aTerminalGetsNoControlCharacters() async throws {
        let run = try await sh(#"printf "a'\033b\n" > in; script -qec 'pace -p 0 --dry-run in -x echo {}' /dev/null"#)
        #expect(run.out.hasPrefix(#"echo $'a\'\x1bb'"#))
    }

    @Test func jsonHasTheCommandAsAnArray() async throws {
        let run = try await sh("echo 'a b' | pace 1s --json --dry-run -x echo {} c")
        #expect(run.out.hasSuffix(#""record":"a b","command":["echo","a b","c"]}"# + "\n"))
    }

    @Test func aRecordThatWouldFailIsReportedAsInARealRun() async throws {
        let run = try await sh("printf 'a b\\nc\\n' | pace -p 1h --fields --dry-run -x echo {2}")
        #expect(run.status == 123 && run.out == "echo b\n")
        #expect(run.err.contains("record 2 failed: it has no field 2") && run.err.contains("1 more would fail"))
    }

    @Test func itShowsWhatIsLeftWhileTheJobIsRunning() async throws {
        let run = try await sh(
            """
            seq 4 > in; pace -p --limit 2/h --state s in > out & await 'grep -q "^reached 2" s'; sleep 0.7; cp -p s before
            pace --limit 2/h --state s --dry-run in | cut -c 1-2,12-; cmp s before; kill $!
            """)
        #expect(run.words == "35 3 35 4" && run.err.contains("2 records would take 59m"))
    }

    @Test(arguments: [
        ("1s --tick", 100, "first 100 turns"), ("1s --tick -n 200", 200, "200 records would take 3m 19s"),
        ("1s -f in", 3, "contain now"), ("1s --drop in", 1, "2 more would be dropped"), ("-L 100 in", 3, "6 bytes"),
        ("5/s --ramp 20s=20/s --ramp 0s=off --tick", 250, "250 records"),
        ("1s --ramp 3s=off in", 2, "before the end of the input"),
        ("366d --tick -n 100 -t iso", 100, "until 2"),
    ])
    func everyRunComesToAnEnd(options: String, lines: Int, summary: String) async throws {
        let run = try await sh("seq 3 > in; pace --dry-run \(options)")
        #expect(run.status == 0 && run.lines.count == lines && run.err.contains(summary), "\(run.err)")
    }

    @Test func itCanBeAddedToAnyOptionAndCreatesNoFile() async throws {
        var script = "printf '10:00:00 a 1\\n10:00:00 b 1\\n' > input; cp input growing\n"
        for option in PairTests.options {
            let words = try PairTests().words(for: PairTests().withNeeds(option))
            script +=
                "pace --dry-run \(words.map { "'\($0)'" }.joined(separator: " ")) > /dev/null 2>&1 || echo \(option.name)\n"
        }
        let run = try await sh(script + "ls -A")
        #expect(run.lines == ["growing", "input"])
    }

    @Test func aFileWithTwoRolesIsRefusedAsInARealRun() async throws {
        let run = try await sh("seq 3 > in; pace 0 --dry-run --output in in")
        #expect(run.status == 1 && run.out == "" && run.err.contains("also an input"))
    }

    @Test(arguments: [
        ("2026-01-01 10:00:%02g x", "", "tac 'in' |"), ("17986024%02g x", "-f --once", "tac 'in' |"),
        ("10:00:%02g", "--csv", "tail -n +2 'in' | tac; } |"),
    ])
    func aFileWithItsNewestRecordFirstIsRefused(format: String, options: String, advice: String) async throws {
        let run = try await sh(
            """
            { echo time; seq -f '\(format)' 40 -1 1; } > in; pace --replay \(options) in; echo $?
            seq -f '\(format)' 10 -1 1 > short; pace --replay --dry-run --time-format '\(format.hasPrefix("179") ? "%s" : "%T")' short 2> /dev/null | wc -l
            """)
        #expect(run.words == "1 10" && run.err.contains("in has its newest record first") && run.err.contains(advice))
    }

    @Test(arguments: [
        ("Europe/Berln", 2), (":Europe", 2), ("CEST", 2), ("Europe/Berlin", 0), ("UTC", 0), ("Etc/UTC", 0), ("", 0),
        ("CET-1CEST,M3.5.0,M10.5.0/3", 0), ("<+03>-3", 0),
    ])
    func aTimetableRefusesAZoneThatDoesNotExist(zone: String, status: Int32) async throws {
        let run = try await sh(
            """
            mkdir -p zones/Europe; cp /usr/share/zoneinfo/Europe/Berlin zones/Europe; export TZDIR=$PWD/zones TZ='\(zone)'
            pace 0 && pace --at 08:00=1/s --at 18:00=2/s
            """)
        #expect(run.status == status && run.err.contains("knows no such time zone") == (status == 2))
    }

    @Test func itLooksNoFurtherAheadThan200Years() async throws {
        let run = try await sh("seq 1000 | pace 365d --dry-run")
        #expect(run.status == 0 && run.lines.count == 201 && run.err.contains("more than 200 years from now"))
    }
}
