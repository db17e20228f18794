import Testing

/// Jobs under --id, whose input differs from run to run.
@Suite struct ChangingListTests {
    /// `run` prints each record, and fails those that contain "bad".
    static let run = """
        run() { pace 0 -pq --state s "$@" -x sh -c 'case $1 in *bad*) exit 4;; esac; echo "$1"' sh {}; }

        """

    @Test func aFeedThatGrowsAtTheTopIsDoneOnce() async throws {
        let run = try await sh(
            Self.run + """
                printf '%s\\n' me@b me@a | run --id 0; printf '%s\\r\\n' me@d me@c me@b | run --id 0 --stats-file stats
                printf '%s\\n' me@e me@a > in; pace 0 --dry-run --id 0 --state s in 2> /dev/null
                grep -o '"read":[0-9]*\\|"skipped":[0-9]*' stats; cat s .s.* | grep -ac me@; wc -c < .s.ids; mode .s.ids
                """)
        #expect(run.words == #"me@b me@a me@d me@c 0.000000 me@e "read":2 "skipped":1 0 64 -rw-------"#)
    }

    @Test func aSortedTableGoesOnWithItsMendedRow() async throws {
        let run = try await sh(
            """
            run() { pace 0 -q --id email --state s -k --tag --output out --undelivered rest --csv in -x test {v} != bad 2> /dev/null; }
            printf 'email,v\\nc,1\\nb,bad\\n,2\\n,\\na,3\\n' > in; run; echo $?; run; pace ctl --state s failed | cut -f 1-3; cat rest
            printf 'email,v\\r\\n"a",3\\r\\n"b",ok\\r\\nd,2\\r\\nc,9\\r\\n' > in; run; echo $?; pace ctl --state s failed; cat out
            """)
        #expect(
            run.lines == ["123", "2\t2\texit 1", "3\t2\tits id is empty", "email,v", ",", "b,bad", ",2", "0"] + [
                "email,v,output", "c,1,", "a,3,", #""b",ok,"#, "d,2,",
            ])
    }

    @Test func keptResultsAreWrittenFirstInTheirOldOrder() async throws {
        let run = try await sh(
            """
            pace 0 -j 3 -k --id 0 --state s --output out -x sh -c 'test $1 = 1 && sleep 60; echo $1' sh {} < <(seq 3) 2> /dev/null &
            await 'pace ctl --state s status | grep -q "2 results kept"'; kill $!; wait
            seq 5 -1 1 | pace -q 0 -j 3 -k --id 0 --state s --output out -x echo {}; cat out
            """)
        #expect((run.words, run.err) == ("2 3 5 4 1", ""))
    }

    @Test(arguments: ["rm a", "printf 'w\\n9\\n' > a"]) func onlyAWholeInputCanLackARecord(damage: String) async throws
    {
        let run = try await sh(
            """
            run() { pace -q 0 --csv --id v --state s "$@" 2>&1 | grep -c 'lacks 2 records'; }
            printf 'v\\n1\\n' > first; printf 'v\\n2\\n3\\n' > a
            pace -q 1h --csv --id v --state s first a > out 2> /dev/null & await 'grep -q ^unsent s'
            await 'pace ctl --state s status | grep -q "2 read"'; kill $!; wait
            \(damage); run first a; run first; run first
            """)
        #expect(run.words == "0 1 0")
    }

    @Test func idsThatDifferInHalfOfASurrogatePairAreDifferent() async throws {
        let run = try await sh(#"printf '{"i":"x\\u%s"}\n' d83d d83e fffd d83d | pace -p 0 --id .i | wc -l"#)
        #expect(run.words == "3")
    }

    @Test func aSkippedRecordIsNotUndelivered() async throws {
        let run = try await sh(
            "{ seq 30000; seq 30002; } > in; pace -p 0 -n 1 --id 0 --undelivered rest in; seq 2 30002 | cmp - rest")
        #expect(run == Outcome(out: "1\n"))
    }

    @Test func aFollowedLogGoesOnFromItsBookmarksAndSkipsIDs() async throws {
        let run = try await sh(
            Self.run + """
                printf '%s\\n' a 'b bad' a > log; run --id 1 -f --once log 2> /dev/null
                mv log log.1; printf '%s\\n' c a > log; run --id 1 -f --once log 2> /dev/null
                echo d >> log; run --id 1 -f --once log 2> /dev/null; pace ctl --state s failed | cut -f 2,4
                """)
        #expect(run.lines == ["a", "c", "d", "3\tb bad"])
    }

    @Test(arguments: [
        ("run --id 1 in", "run in", "belongs to a job with --id 1;"),
        ("run --id 1 in", "run --id 2 in", "belongs to a job with --id 1;"),
        ("run -f --once in", "run --id 1 -f --once in", "a job with --follow and without --id"),
        ("run --id 1 in; rm .s.ids", "run --id 1 in", "is damaged, because its file of ids"),
        ("run --id 1 in; echo 0123456789abcdef > .s.ids", "run --id 1 in", "is damaged, because its file of ids"),
        ("run in; sort -r -o in in", "run --id 1 in", "so nothing has changed; otherwise remove s to start afresh"),
        ("run in; sort -r -o in in", "run in", "once more with --id, and any input after that; otherwise remove s"),
    ])
    func aRunThatDoesNotFitIsRefusedAndChangesNothing(first: String, second: String, message: String) async throws {
        let run = try await sh(
            Self.run
                + "printf 'a 1\\nb 2\\n' > in; { \(first); } > /dev/null; cp s before; \(second); echo $?; cmp s before"
        )
        #expect(run.words == "1" && run.status == 0 && run.err.contains(message))
    }

    @Test func aWrongFieldAndARemovedStateBindNothing() async throws {
        let run = try await sh(
            Self.run + """
                seq 2 > in; run --id 2 in 2> /dev/null; run --id 1 in; pace ctl --state s failed
                rm s; echo 2 | run --id 1; run --id 1 in
                """)
        #expect((run.words, run.err) == ("1 2 2 1", ""))
    }

    @Test func theStoredSampleOpensAndAnOldOneChangesOver() async throws {
        let run = try await sh(
            """
            cp "$ROOT/Tests/Samples/job-state-4-ids" s; cp "$ROOT/Tests/Samples/job-state-4-ids.ids" .s.ids
            pace ctl --state s failed | cut -f 4; printf '%s\\n' d c bad a | pace -pq 0 --id 0 --state s
            cp "$ROOT/Tests/Samples/job-state-2-stream" old; seq 6 | pace -p 0 --id 0 --state old; seq 8 -1 1 | pace -p 0 --id 0 --state old
            """)
        #expect((run.words, run.err) == ("bad d bad 2 6 8 7", ""))
    }

    // MARK: Work that brings more work

    @Test func anUnfinishedLastLineWaitsForTheCommands() async throws {
        let run = try await sh(
            """
            printf 'a\\nb' > in
            pace -p 0 -j 2 --id 0 in -x sh -c 'echo $1; test $1 != a || { sleep 0.2; printf "c\\na\\nd" >> in; }' sh {}
            """)
        #expect((run.words, run.err) == ("a bc d", ""))
    }

    @Test(arguments: [("c", true), ("\\nc", false)]) func aLineThatJoinsTheLastOneIsPointedOut(
        text: String, joins: Bool
    )
        async throws
    {
        let run = try await sh(
            """
            printf 'a\\nb' > in
            pace -pq 0 --id 0 --state s in -x sh -c 'echo $1; test $1 != b || printf "\(text)\\n" >> in' sh {}
            """)
        #expect(run.words == "a b c" && run.err.contains("'c' has been appended to its last line") == joins)
    }

    @Test(arguments: ["seq 100 120 > in", ": > in", "seq 9 > new; mv new in"])
    func aFileThatIsRewrittenIsNotReadFurther(change: String) async throws {
        let run = try await sh(
            "seq 2 > in; pace -p 0 --id 0 in -x sh -c 'echo $1; test $1 = 1 || { \(change); }' sh {}")
        #expect(run.words == "1 2" && run.status == 0 && run.err.contains("in has been rewritten or replaced"))
    }

    // MARK: Without --id

    @Test(arguments: [#"s/$/\r/"#, #"$. == 1 and s/^/\xef\xbb\xbf/"#, #"s/[^,]+/"$&"/g"#])
    func aTableThatWasSavedAgainIsTheSameTable(edit: String) async throws {
        let run = try await sh(
            """
            run() { pace 0 -q --state s -k --tag --output out --csv in -x test {v} != bad; }
            printf 'id,v\\n1,a\\n2,bad\\n3,c\\n' > in; run 2> /dev/null
            perl -lpe 's/bad/b/; \(edit)' in | perl -0pe 's/\\r?\\n$//' > new; mv new in
            run; tr -d '"' < out
            """)
        #expect(run == Outcome(out: "id,v,output\n1,a,\n3,c,\n2,b,\n"))
    }

    @Test func aRehearsalIsPointedOut() async throws {
        let run = try await sh(
            "seq 2 > in; pace 0 --state s in -x echo rm {} > /dev/null; pace 0 --state s in -x rm {}")
        #expect(run.err.contains("skipping 2 records that another program, 'echo',") && run.err.contains("--dry-run"))
    }
}
