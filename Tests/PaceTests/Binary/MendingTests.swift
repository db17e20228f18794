import Testing

/// Records that are not done may be edited between runs, and those that are done may not.
@Suite struct MendingTests {
    /// `run` sends each line of `in`, and fails those that contain "bad".
    static let run = """
        run() { pace 0 -q --state s "$@" in -x sh -c 'case $1 in *bad*) exit 4;; esac; echo "$1"' sh {}; }

        """

    @Test func aMendedRowIsSentAndNoOtherIsRepeated() async throws {
        let run = try await sh(
            Self.run + """
                printf 'id\\n1\\nbad\\n3\\n' > in; run -k --tag --output out --csv 2> /dev/null
                sed -i.old s/bad/2/ in; run -k --tag --output out --csv; run -k --tag --output out --csv; cat out
                """)
        #expect(run == Outcome(out: "id,output\n1,1\n3,3\n2,2\n"))
    }

    @Test func recordsCanBeMendedOneByOneAndAnEditedRecordCountsAsNew() async throws {
        let run = try await sh(
            Self.run + """
                printf '%s\\n' bad1 2 bad3 bad4 5 bad6 7 > in; run -p 2> /dev/null
                sed -i.old 's/bad3/a much longer three/; s/bad6/still bad/' in; run -p 2> /dev/null
                pace ctl --state s failed | cut -f 1,2,4
                sed -i.old 's/bad1/1/; s/bad4/4/; s/still bad/6/' in; echo 8 >> in; run -p; run -p
                cat in | pace 0 --state s; sed -i.old s/4/x/ in; run -p
                """)
        #expect(
            run.lines == ["2", "5", "7", "a much longer three", "1\t2\tbad1", "4\t2\tbad4", "6\t1\tstill bad"] + [
                "1", "4", "6", "8",
            ])
        #expect(run.status == 1 && run.err.contains("between records 1 and 8"))
    }

    @Test(arguments: [
        ("s/^2$/x/", "between records 1 and 2"), ("s/^5$/x/", "between records 4 and 6"),
        ("/bad3/d", "between records 4 and 6"),
        ("s/^8$/x/", "in record 8"), ("4{h;d;}; 5G", "between records 4 and 6"), ("$d", "in record 8"),
    ])
    func aChangeToWhatIsDoneIsRefusedAndLocated(edit: String, place: String) async throws {
        let run = try await sh(
            Self.run + """
                printf '%s\\n' 1 2 bad3 4 5 6 bad7 8 > in; run --output out 2> /dev/null; cp s before
                sed -i.old 's/bad7/7/; \(edit)' in; run --output out; echo $? $(cat out); cmp s before
                """)
        #expect(run.words == "1 1 2 4 5 6 8" && run.status == 0)
        #expect(
            run.err.contains("recorded in s, \(place);") && run.err.contains("move out, the file of --output, away"))
    }

    @Test func aPipeHasToRepeatEvenItsFailedRecords() async throws {
        let run = try await sh(
            """
            printf '%s\\n' 1 bad 3 | pace 0 -q --state s -x test {} != bad 2> /dev/null; seq 3 | pace -p 0 --state s
            """)
        #expect((run.out, run.status) == ("", 1) && run.err.contains("in record 2"))
    }

    @Test func aDryRunShowsTheMendedRecordAndChangesNothing() async throws {
        let run = try await sh(
            Self.run + """
                printf '%s\\n' 1 bad 3 > in; run > /dev/null 2>&1; cp s before; seq 3 > in
                pace 0 -pq --dry-run --state s in 2> /dev/null; cmp s before
                """)
        #expect(run == Outcome(out: "2\n"))
    }

    @Test func recordsThatWereSetAsideAreStillListedWithTheirReasons() async throws {
        let run = try await sh(
            Self.run + """
                printf '%s\\n' bad1 2 > in; run > /dev/null 2>&1; echo bad3 >> in; run --undelivered rest 2> /dev/null
                echo bad4 >> in; run 2> /dev/null; pace ctl --state s failed; pace ctl --state s failed --json | grep -c set_aside
                pace ctl --state s status --json | grep -o '"\\(done\\|failed\\|set_aside\\)":[0-9]*'; cat rest
                """)
        #expect(
            run.lines == [
                "1\t2\texit 4\tbad1\tset aside", "3\t1\texit 4\tbad3\tset aside", "4\t1\texit 4\tbad4", "2",
                #""done":3"#,
                #""failed":1"#, #""set_aside":2"#, "bad1", "bad3",
            ])
    }

    /// Of five records, the second has been set aside and the fourth has failed.
    @Test func theStoredSampleOfVersionThreeCanBeMended() async throws {
        let run = try await sh(
            """
            cp "$ROOT/Tests/Samples/job-state-3-stream" s; pace ctl --state s failed | cut -f 1,4,5
            printf '%s\\n' 1 bad 3 4 5 6 > in; pace -p 0 --state s in
            """)
        #expect(run == Outcome(out: "2\tbad\tset aside\n4\tworse\n4\n6\n"))
    }

    /// The sample has left record 2 undone.
    @Test func aStateOfVersionTwoKeepsItsRuleForTheRecordsThatItKnows() async throws {
        let run = try await sh(
            Self.run + """
                cp "$ROOT/Tests/Samples/job-state-2-stream" s; seq 8 | sed s/2/two/ > in; run -p; echo $?
                seq 8 | sed s/7/bad/ > in; run -p; seq 8 > in; run -p
                """)
        #expect(run.words == "1 2 6 8 7" && run.err.contains("between records 1 and 2"))
    }

    @Test func aFailedLastRecordMayBeDeleted() async throws {
        let run = try await sh(
            Self.run + """
                printf '%s\\n' 1 bad > in; run > /dev/null 2>&1; echo 1 > in; run
                pace ctl --state s failed; pace ctl --state s status | sed -n 2,3p
                """)
        #expect(
            run
                == Outcome(
                    out: "s: 1 done, 0 failed, 0 read and still to do\ns: 0.0% of the input was left: 0 of 2 bytes\n"))
    }
}
