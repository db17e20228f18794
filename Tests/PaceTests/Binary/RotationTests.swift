import Testing

/// Following under --state, through what happens while pace is not running.
@Suite struct RotationTests {
    let prelude = """
        once() { pace -p 0 -f --once --state s "$@"; echo /; }

        """

    @Test(arguments: [
        ("echo b >> log", "b"),
        ("echo b >> log; mv log log.1; echo c > log", "b c"),
        ("echo b >> log; cp log log.1; echo c > log", "b c"),
        ("echo b >> log; mv log elsewhere; echo c > log", "b c"),
        ("echo b >> log; mv log log.3; echo c > log.2; echo d > log.1; echo e > log; echo no > log.bak", "b c d e"),
        ("echo b >> log; mv log log-20260101; echo c > log-20260102", "b c"),
        ("mv log log.1; echo a > log", "a"),
        ("cp log new; echo b >> new; mv new log", "b"),
    ])
    func theRestIsFoundAndThenTheLaterFiles(change: String, expected: String) async throws {
        let run = try await sh(prelude + "echo old > log.9; echo a > log; once log; \(change); once log; once log")
        #expect((run.words, run.err) == ("a / \(expected) / /", ""))
    }

    @Test(needs("logrotate"), arguments: ["create", "copytruncate", "create\ncompress\ndelaycompress"])
    func theRealLogrotate(directives: String) async throws {
        let run = try await sh(
            prelude + """
                printf '%s\\n' "$PWD/log {" 'rotate 9' '\(directives)' '}' > conf
                rotate() { logrotate -f -s status conf; }
                echo a > log; once log
                for next in b c d; do echo ${next}1 >> log; rotate; echo ${next}2 >> log; once log; done
                """)
        #expect((run.words, run.err) == ("a / b1 b2 / c1 c2 / d1 d2 /", ""))
    }

    @Test func whatIsGoneIsSaidOnce() async throws {
        let run = try await sh(
            prelude + """
                printf 'a\\nb\\n' > log; once -n 1 log
                await 'echo x >> log; test log -nt s'; mv log log.1; gzip log.1; echo c > log; once log; once log
                """)
        #expect(run.words == "a / c / /")
        #expect(run.err.split(separator: "\n").count == 3 && run.err.contains("1 owed record cannot be sent"))
        #expect(run.err.contains("is gone or compressed") && run.err.contains("log.1.gz was rotated since"))
    }

    @Test func owedRecordsKeepTheirNumbersAcrossFilesAndRotations() async throws {
        let run = try await sh(
            prelude + """
                printf 'a\\nb\\n' > one; printf 'c\\nd\\n' > two
                once one two -x sh -c 'test $1 != b -a $1 != c' sh {} 2> /dev/null
                mv one one.1; echo e > one
                once ./two ./one -x sh -c 'echo $PACE_SEQ$1' sh {}
                """)
        #expect((run.words, run.err) == ("/ 2b 3c 5e /", ""))
    }

    @Test func halfALineWaitsAndFromEndIsOnlyForAnUnknownFile() async throws {
        let run = try await sh(
            prelude
                + "printf 'a\\nb' > log; once --from-end log; once --from-end log; printf 'c\\nd' >> log; once --from-end log"
        )
        #expect((run.words, run.err) == ("/ / bc /", ""))
    }

    @Test func theHeaderOutlastsItsFile() async throws {
        let run = try await sh(
            prelude
                + "printf 'x;y\\n1;2\\n' > log; once --csv log; cp log log.1; echo '3;4' > log; once --csv log -x echo {y}"
        )
        #expect((run.words, run.err) == ("x;y 1;2 / 4 /", ""))
    }

    @Test func aFollowedPipeHasNoPast() async throws {
        let run = try await sh(
            "for _ in 1 2; do seq 2 | pace 0 -f -n 1 --json --state s --undelivered u | cut -d , -f 1; done; cat u")
        #expect(run.words == #"{"seq":1 {"seq":3 2 2"#)
    }

    @Test func aPossibleLossIsReportedEvenUnderQuiet() async throws {
        let run = try await sh(
            "echo a > log; for line in b c; do pace -pq 0 -f --once --state s log; echo $?; echo $line > log; done")
        #expect(run.words == "a 0 b 0" && run.err.contains("the file that was being read is gone"))
    }
}
