import Testing

/// The files of --output and --undelivered, when somebody rotates, edits or removes them during a run.
@Suite struct OwnFileRotationTests {
    static let writers = [
        "--output out", "--state s --output out", "--undelivered out -x false",
        "--state s --undelivered out -x false",
    ]

    /// Two rows are written before `change`, and two after it. The exit status of the failing commands is left out.
    func rows(through writer: String, changedBy change: String) async throws -> Outcome {
        try await sh(
            """
            mkfifo in; pace 0 -q --csv in \(writer) 2> err & exec 9> in
            printf 'id\\n1\\n2\\n' >&9; await has out 3; await '! ls .s.results.*' > /dev/null; sleep 0.02
            \(change)
            printf '3\\n4\\n' >&9; exec 9>&-; wait $!; echo $? | sed s/123/0/
            for file in out*; do echo $file: $(gzip -dcf $file); done; grep -v failed err >&2
            """)
    }

    @Test(
        arguments: writers,
        [
            ("mv out out.1", "out: id 3 4 out.1: id 1 2"), ("mv out out.1; : > out", "out: id 3 4 out.1: id 1 2"),
            ("mv out out.1; gzip out.1", "out: id 3 4 out.1.gz: id 1 2"), ("sed -i s/x/y/ out", "out: id 1 2 3 4"),
            ("sed -i '2a new' out", "out: id 1 new 2 3 4"),
        ])
    func afterARenameOrAHarmlessEditEachRowIsThereOnce(writer: String, row: (change: String, files: String))
        async throws
    {
        let run = try await rows(through: writer, changedBy: row.change)
        #expect((run.words, run.err) == ("0 " + row.files, ""))
    }

    @Test(
        arguments: writers,
        [
            ("rm out", "removed", "id 3 4"), (": > out", "truncated", "id 3 4"),
            ("sed -i 2d out", "replaced", "id 2 3 4"),
        ])
    func aLossIsReportedAndTheRunGoesOn(writer: String, row: (change: String, word: String, rows: String)) async throws
    {
        let run = try await rows(through: writer, changedBy: row.change)
        #expect(run.words == "1 out: " + row.rows)
        #expect(run.err.contains("out was \(row.word) during the run") && run.err.count { $0 == "\n" } == 1)
    }

    @Test func aLossAfterTheLastResultIsReportedToo() async throws {
        let run = try await sh("{ echo a; await has out 1; rm out; } | pace -p 0 --output out")
        #expect(run.status == 1 && run.err.contains("--output: out was removed during the run"))
    }

    /// strace stops pace at its write to the file, which comes after the check of the name.
    @Test(needs("strace"), arguments: ["", "--state s"])
    func aResultThatWentIntoTheReplacedFileIsWrittenAgain(state: String) async throws {
        let run = try await sh(
            """
            echo old > out; cp out copy; echo a > in
            strace -f -D -o calls -P $PWD/out -e trace=write -e inject=write:signal=STOP:when=1 \\
                pace -p 0 \(state) --output out in &
            await grep -q stopped calls; mv copy out; await 'kill -CONT $!; gone $!'; wait $!; echo $?; cat out
            """)
        #expect((run.words, run.err) == ("0 old a", ""))
    }

    @Test(needs("strace")) func aFileThatIsRotatedAfterAKillIsRepairedUnderItsNewName() async throws {
        let run = try await sh(
            """
            echo a > in; : > out
            strace -f -D -o calls -P $PWD/out -e trace=write -e inject=write:signal=STOP:when=1 \\
                pace -p 0 --state s --output out in &
            await grep -q stopped calls; kill -9 $!; wait $! 2> /dev/null
            mv out out.1; echo b >> in; pace -p 0 --state s --output out in; cat out.1; echo /; cat out
            """)
        #expect((run.words, run.err) == ("a / b", ""))
    }
}
