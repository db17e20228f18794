import Testing

@testable import Pacing
@testable import Timing

@Suite struct CommandTests {
    @Test func aRecordArrivesAsItsCharacters() async throws {
        let run = try await sh(#"printf '%s\r\n' '$(touch x) * "a" {}' > f; pace -p 0 f -x printf '[%s]' {} a{}{}; ls"#)
        let text = #"$(touch x) * "a" {}"#
        #expect(run == Outcome(out: "[\(text)][a\(text)\(text)]f\n"))
    }

    @Test(arguments: [
        ("-p -x cat", "a b c"), ("-p -I % -x echo %{}", "a{} b{} c{}"),
        ("-p -x sh -c 'cat; echo $PACE_SEQ' {}", "1 2 3"),
        ("-p --batch 2 -x echo - {}", "- a b - c"), ("-p --batch 2 -x wc -l", "2 1"),
        ("-t %C -x printf {}", "20 a 20 b 20 c"),
        ("-p -x printf {}", "abc"),
    ])
    func inputAndOutput(options: String, expected: String) async throws {
        let run = try await sh("printf 'a\\nb\\nc\\n' | pace 0 \(options)")
        #expect((run.words, run.err, run.status) == (expected, "", 0))
    }

    @Test func parallelJobsNeverMixWithinALineHoweverLong() async throws {
        let run = try await sh(
            #"""
            seq 6 | pace -p 0 -j 6 -x sh -c 'echo $1; head -c 300000 /dev/zero | tr "\0" $1' sh {} |
                { sleep 0.1; cat; } > out
            tr -s 1-6 < out | sort; wc -c < out
            """#)
        #expect(run.words == "1 1 2 2 3 3 4 4 5 5 6 6 1800018")
    }

    @Test func jsonGainsTheOutcome() async throws {
        let run = try await sh(
            #"seq 2 | pace 0 --json --retry 1 --retry-delay 0 -x sh -c 'yes é | head -n $(($1 * $1 * 9000 - 8999)); exit $(($1 - 1))' sh {}"#
        )
        try #require(run.lines.count == 2 && run.status == 123)
        #expect(
            run.lines[0].contains(#""record":"1","status":0,"attempts":1,"duration":"#)
                && run.lines[0].hasSuffix(#""output":"é\n"}"#))
        #expect(
            run.lines[1].contains(#""status":1,"attempts":2"#)
                && run.lines[1].hasSuffix(#"é\n","output_cut":true,"error":"sh exited with 1"}"#))
    }

    @Test(arguments: [("nowhere", 127), ("./plain", 126), ("./text", 126), (".", 127), ("./", 126)])
    func aCommandThatCannotRunEndsItAtOnce(command: String, status: Int32) async throws {
        let run = try await sh("echo true | tee plain > text; chmod +x text; yes | pace -q 1h -x \(command)")
        #expect(run.status == status && run.err.hasPrefix("pace: \(command): "))
    }

    @Test func aRecordThatCannotBeAnArgumentFailsAlone() async throws {
        let run = try await sh(
            "{ echo a; printf 'b\\0\\n%0200000d\\n' 0; echo c; } > f; pace -p 0 --batch 9 --undelivered rest f -x echo {}; echo $?; wc -l < rest"
        )
        #expect(
            run.words == "a c 123 2" && run.err.contains("record 2 failed: it contains a NUL")
                && run.err.contains("record 3 failed"))
    }

    @Test func aBatchKeepsWithinTheSystemsLimit() async throws {
        let run = try await sh("seq 30000 > f; ulimit -s 512; pace -p 0 --batch 1M f -x printf '%s\\n' {} | cmp - f")
        #expect(run == Outcome())
    }

    @Test func jobsWaitForDescriptorsToBeFree() async throws {
        let run = try await sh("ulimit -n 60; seq 70 | pace -pq 0 -j 70 -x sh -c 'sleep 0.2; echo $1' sh {} | sort -n")
        #expect(run == Outcome(out: lines(1...70)))
    }

    @Test(onLinux("programs that are too busy to run")) func aStartThatKeepsFailingDoesNotGrowTheStack() async throws {
        let run = try await sh(
            "cp /bin/sh busy; ulimit -s 256; echo a | pace 0 --retry 1000 --retry-delay 0 -x ./busy {} 3>> busy")
        #expect(run.status == 123 && run.err.contains("after 1001 attempts"))
    }

    @Test func aTimeoutEndsTheChildrenToo() async throws {
        let run = try await sh(
            #"echo | pace 0 --timeout 1s -x sh -c '(trap "" TERM; exec sleep 200) & echo $! > child; wait'; echo $?; await gone $(cat child)"#
        )
        #expect(run.words == "123" && run.err.contains("timed out after 1s"))
    }

    @Test func unreadInputAndBackgroundChildrenHangNothing() async throws {
        let run = try await sh("printf '%0900000d\\n' 1 2 | pace 0 -t %C -x sh -c 'sleep 300 <&0 & echo done'")
        #expect(run == Outcome(out: "20 done\n20 done\n"))
    }

    @Test(onLinux("/proc")) func commandsStartClean() async throws {
        let run = try await sh(
            """
            trap '' HUP; look='grep -E "^Sig(Blk|Ign)|^NSpgid" /proc/self/status; ls /proc/self/fd'; bash -c "$look" > expected
            seq 2 | { trap '' PIPE; pace -p 20ms -j 2 --control c --undelivered u -x bash -c "$look"; } | sort | diff - <(sort expected expected)
            """)
        #expect(run == Outcome())
    }

    @Test(arguments: ["", "kill $!;"]) func aSignalIsPassedOnAndThenEnforced(second: String) async throws {
        let run = try await sh(
            """
            seq 3 > f; pace -p 0 f --undelivered rest -x bash -c 'trap "echo got > said" TERM; echo $$ > child; while :; do sleep 0.05; done' &
            await test -s child; kill $!; await test -s said; \(second) wait $!; echo $?
            gone $(cat child) && cat rest said
            """)
        #expect(run.words == "143 1 2 3 got")
    }

    @Test func itLeavesWithItsReader() async throws {
        #expect(try await sh("pace -p 0 --tick -x yes | head -1; echo ${PIPESTATUS[0]}") == Outcome(out: "y\n141\n"))
    }

    @Test(needs("script"), onLinux("script -c")) func aCommandThatWantsTheTerminalUnderATimeoutFails() async throws {
        let run = try await sh(#"script -qec "pace 0 --tick -n 1 --timeout 1h -x sh -c 'read x < /dev/tty'" /dev/null"#)
        #expect(run.status == 123 && run.out.contains("tried to use the terminal"))
    }

    /// The server allows four requests in 440 ms. Unpaced requests at the end show that it does refuse.
    @Test(needs("python3"), needs("curl")) func aSlowServerIsNotRushedAfterwards() async throws {
        let run = try await sh(
            """
            cat > server.py <<'END'
            import http.server, time
            seen = []
            class Quota(http.server.BaseHTTPRequestHandler):
                def do_GET(self):
                    seen.append(time.monotonic())
                    over = len(seen) > 4 and seen[-1] - seen[-5] < 0.44
                    time.sleep(0.9 if self.path == "/2" else 0)
                    self.send_response(429 if over else 204)
                    self.end_headers()
            server = http.server.HTTPServer(("127.0.0.1", 0), Quota)
            print(server.server_port, flush=True)
            server.serve_forever()
            END
            python3 server.py > port 2> /dev/null & await test -s port
            get=(curl -s --noproxy '*' -w '%{http_code}\\n' --url "http://127.0.0.1:$(cat port)/{}")
            seq 9 | pace -p 150ms -x "${get[@]}" | sort -u; "${get[@]/'{}'/[10-19]}" | tail -1
            """)
        #expect(run.words == "204 429")
    }

    @Test(arguments: ["", "--batch 5", "-j 5"], [("1 x 3 x 5", false), ("1 x x 4 5", true)])
    func onlyFailuresInARowHalt(options: String, row: (records: String, halts: Bool)) async throws {
        let run = try await sh(
            """
            printf '{"a":%s}\\n' \(row.records) 6 7 > in
            pace -p 0 --fields \(options) --halt-after 2 in -x echo {.a}
            """)
        #expect(run.err.contains("halting") == row.halts && run.out.contains("7") != row.halts)
    }

    @Test func aValueThatIsNotExactJSONFailsAlone() async throws {
        let run = try await sh(
            #"""
            printf '{"a":%s}\n' 01 1.2.3 +1 .5 1e5e5 -- '[1,02]' '{"b":"\q"}' $'["\t"]' 0 -0.5E+3 '[true,{"b":"\n"}]' > in
            pace -p 0 --fields in -x printf '%s\n' {.a:json}
            """#)
        #expect(run.lines == ["0", "-0.5E+3", #"[true,{"b":"\n"}]"#] && run.status == 123)
        #expect(run.err.contains("'1.2.3' is not valid JSON, which {.a:json} needs"))
    }

    @Test(arguments: [
        ("/u/{id:url}", "/u/... /u/7"), ("/u/{id:url}/x", "/u/.../x /u/7/x"), ("/u/{id:url}?a", "/u/...?a /u/7?a"),
        ("/u/{id:url}#a", "/u/...#a /u/7#a"), ("/.{id:url}", "/... /.... /.7"),
        ("/u?p=/{id:url}", "/u?p=/.. /u?p=/. /u?p=/ /u?p=/... /u?p=/7"), ("/x{id:url}", "/x.. /x. /x /x... /x7"),
    ])
    func aValueThatWouldLeadToAnotherPathFailsAlone(url: String, expected: String) async throws {
        let run = try await sh("printf '%s,n\\n' id .. . '' ... 7 | pace -p 0 --csv -x echo '\(url)'")
        #expect(run.words == expected && run.err.contains("another path") == (run.lines.count < 5))
    }

    @Test func anIdentifierStaysWithTheSameRecordsOfTheSameJob() async throws {
        let run = try await sh(
            """
            ids() { pace -pq 0 "$@" in -x sh -c 'echo $PACE_ID; false' 2> /dev/null; }
            printf 'a\\na\\n' > in; ids --state s --retry 1 --retry-delay 1ms; ids --state s
            ids --state s --batch 2; ids --state other -n 1; ids -n 1; ids -n 1
            printf 'b\\n' > in; ids --state s
            """)
        #expect(run.lines.allSatisfy { $0.wholeMatch(of: /[0-9a-f]{32}/) != nil })
        #expect(run.lines.map { run.lines.firstIndex(of: $0) } == [0, 0, 2, 2, 0, 2, 6, 7, 8, 9, 10])
    }

    @Test(needs("strace")) func theIdentityOfAJobIsSyncedBeforeItsFirstCommand() async throws {
        let run = try await sh(
            """
            echo a | strace -fy -o calls -e trace=fsync,execve,write pace 0 --state s -x /bin/true
            grep -o '/s>, "input\\|fsync([0-9]*<[^>]*/s>\\|bin/true", ' calls | cut -c 1-3 | head -n 3
            """)
        #expect(run.words == "/s> fsy bin")
    }

    @Test func noTwoRunningCommandsShareASlot() async throws {
        let run = try await sh(
            #"""
            seq 40 | pace -p 0 -j 3 -x sh -c 'mkdir $PACE_SLOT && sleep 0.0$(($1 % 4)) && rmdir $PACE_SLOT && echo $PACE_SLOT' sh {} |
                sort -u
            """#)
        #expect((run.words, run.err) == ("1 2 3", ""))
    }
}
