import Testing

/// What reaches the disk in which order, and what follows when the disk fails. strace shows the calls, and fails them.
@Suite(needs("strace")) struct DiskTests {
    let prelude = """
        seq 3 > in; : > out
        failing() { strace -f -o /dev/null -P $PWD/$1 -e inject=$2 "${@:3}"; }

        """

    @Test(arguments: ["> out", "> out -k -x echo {}"]) func standardOutputIsSyncedBeforeTheState(output: String)
        async throws
    {
        let run = try await sh(
            prelude + """
                strace -fy -o calls -e trace=fsync,write pace -p 0 --state s in \(output)
                grep -oE '(write|fsync)\\(1<.*/out>|fsync.*/.s.new>' calls | sed -E 's/\\(.*\\// /' | uniq | tail -n 3
                """)
        #expect(run.lines == ["write out>", "fsync out>", "fsync .s.new>"])
    }

    @Test func theDirectoryOfANewUndeliveredFileIsSynced() async throws {
        let run = try await sh(
            prelude + """
                mkdir d; strace -fy -o calls -e trace=fsync pace -q 0 --state s --undelivered d/u in -x false 2> err
                grep -c 'fsync(.*/d>' calls
                """)
        #expect(run.words == "1")
    }

    @Test(arguments: ["EIO", "EROFS"]) func resultsAreWrittenAgainAfterAFailedSync(error: String) async throws {
        let run = try await sh(
            prelude + """
                job='pace -p 0 --state s --output out in'
                failing out fsync:error=\(error):when=2+ $job; echo $?; ls -A | grep -c results
                strace -fy -o calls -e trace=pwrite64,write $job; grep -c 'write.*/out>, "1' calls; cat out
                """)
        #expect(
            run.words == "1 1 1 1 2 3" && run.err.hasPrefix("pace: --output: out: ")
                && run.err.count { $0 == "\n" } <= 2)
    }

    @Test(arguments: [
        ("standard output", "-p 0 in > out"), ("--undelivered: out", "1h --drop in --undelivered out > first"),
    ])
    func recordsWhoseSyncHasFailedAreNotDone(name: String, options: String) async throws {
        let run = try await sh(
            prelude + "failing out fsync:error=EIO pace --state s \(options); echo $?; pace -p 0 --state s in")
        #expect((run.words, run.err) == ("1 1 2 3", "pace: \(name): Input/output error\n"))
    }

    @Test(arguments: ["> out", "--output out", "--undelivered out -n 1 > first", "--dry-run > out"])
    func anErrorFromClosingAnOutputIsAnError(output: String) async throws {
        let run = try await sh(prelude + "failing out close:error=EDQUOT pace -p 0 in \(output)")
        #expect(run.status == 1 && run.err.contains("Disk quota exceeded"))
    }

    @Test(arguments: ["", #"cp "$ROOT/Tests/Samples/job-state-1-stream" s; seq 7 > in"#])
    func theStateIsOpenedOnlyOnce(earlier: String) async throws {
        let run = try await sh(
            prelude + """
                \(earlier)
                strace -f -o calls -e trace=openat pace -p 0 --state s in > out; grep -c '"s"' calls; head -n 1 s
                """)
        #expect(run.words == "1 pace-state 4")
    }

    @Test func recordsWhoseFileFailsToCloseAreNotDone() async throws {
        let run = try await sh(
            prelude + "failing out close:error=EDQUOT pace -p 0 --state s in > out; echo $?; pace -p 0 --state s in")
        #expect(run.words == "1 1 2 3")
    }
}
