import Testing

@testable import Pacing
@testable import Platform

@Suite struct AccountingTests {
    @Test(arguments: ["-n 3", "--max-record 3", "-b 2 -o fail", "--limit 3B/1ms"])
    func outputAndUndeliveredAreEveryRecordOnce(options: String) async throws {
        let run = try await sh(
            """
            printf %s "$(seq 30000)" > a; seq 30001 30009 > b
            pace -pq 1ms \(options) a b --undelivered rest > out 2> /dev/null; seq 30009 | cmp - <(cat out rest)
            """)
        #expect(run == Outcome())
    }

    @Test func aSignalDuringABlockedWriteLosesNothing() async throws {
        let run = try await sh(
            """
            seq 400000 > f; mkfifo out; pace -pq 0 f --undelivered rest --control c > out & exec 3< out
            await 'pace ctl c status | grep -q "released [1-9].*waiting [1-9]"'; kill $!; wait $!
            cat <&3 > got; head -n "$(wc -l < got)" got | cat - rest | cmp - f
            """)
        #expect((run.out, run.status) == ("", 0))
    }

    @Test func theRestOfAUTF16FileIsDecoded() async throws {
        let run = try await sh(
            "seq 20000 | iconv -t UTF-16 > f; pace -pq 0 -n 1 f f --undelivered rest > out; cat out rest | cmp - <(seq 20000; seq 20000)"
        )
        #expect(run == Outcome())
    }

    @Test func countHandsASeekableInputBackInstead() async throws {
        #expect(try await sh("seq 4 > f; { pace -p 0 -n 2 --undelivered rest; cat; } < f; cat rest").words == "1 2 3 4")
    }

    @Test func laterFilesAreSavedWhileStandardInputIsHandedBack() async throws {
        let run = try await sh("seq 4 > f; echo 5 > g; { pace -p 100ms -n 2 - g --undelivered rest; cat - rest; } < f")
        #expect(run.words == "1 2 3 4 5")
    }

    @Test func whatWasDroppedIsNotHandedBackAsWell() async throws {
        let run = try await sh(
            "seq 6 > f; { pace -pq 300ms -n 2 -b 2 -o drop-newest --undelivered rest; cat rest -; } < f | sort")
        #expect(run.words == "1 2 3 4 5 6")
    }

    @Test func aCutRecordIsReportedAndLaterClosed() async throws {
        let run = try await sh(
            """
            { printf 'a\\nb\\nc'; await test -s rest; } | pace -p 0 -n 1 --undelivered rest
            printf 'd\\ne\\n' | pace -p 0 -n 1 --undelivered rest; cat rest
            """)
        #expect(run.out == "a\nd\nb\nc\ne\n" && run.err.contains("is incomplete"))
    }

    @Test(arguments: [
        ("--undelivered no/where", ""), ("--undelivered f", ""), ("--stats-file f", ""),
        ("--stats-file /dev/null", ""),
        ("--control f", ""),
    ])
    func reportsThatCannotBeKeptEndTheRun(options: String, released: String) async throws {
        let run = try await sh("seq 9 > f; pace -p 1h f \(options); s=$?; seq 9 | cmp - f && exit $s")
        #expect(run.status == 1 && run.words == released && run.err.contains(options.prefix { $0 != " " }))
    }

    @Test(onLinux("/dev/full")) func aFullDiskForUndeliveredRecordsEndsTheRun() async throws {
        let run = try await sh("seq 9 > f; pace -p 1h f --undelivered /dev/full -b 1 -o drop-newest")
        #expect(run.status == 1 && run.words == "1" && run.err.contains("--undelivered"))
    }

    @Test func statisticsComeOnRequestAndInAFile() async throws {
        let run = try await sh(
            """
            seq 5 > f; pace 1h f --stats --stats-file s > out 2> err & await grep -q released.:1, s
            kill -USR1 $!; await has err 3; kill $!; wait $!; grep -h read err; cut -d, -f1-6 s
            """)
        #expect(
            run.lines == [
                "pace: read 5, released 1, dropped 0, failed 0, unsent 0, waiting 4",
                "pace: read 5, released 1, dropped 0, failed 0, unsent 4, waiting 0",
                #"{"read":5,"released":1,"dropped":0,"failed":0,"unsent":4,"waiting":0"#,
            ])
    }

    @Test(arguments: [(#"\xff"#, "/w=="), (#"\xffa"#, "/2E="), (#"\xed\xa0\x80a"#, "7aCAYQ==")])
    func jsonUsesBase64WhereTheTextIsNotUTF8(bytes: String, base64: String) async throws {
        #expect(
            try await sh("printf '\(bytes)\\n' | pace 0 --json").out.hasSuffix(#""record_base64":"\#(base64)"}\#n"#))
    }

    @Test func aSignalToTheWholePipelineAlwaysBringsTheCount() async throws {
        let run = try await sh(
            """
            seq 100000 > in; set -m
            for _ in $(seq 30); do
                rm -f out; pace 100us in 2>> err | cat > out & await test -s out; kill -INT %%; wait
            done 2> /dev/null
            grep -c 'interrupted; .* unsent' err
            """)
        #expect(run.words == "30")
    }

    /// strace holds the main thread back whenever it wakes, so a timer's thread is the first to find the reader gone.
    @Test(needs("strace")) func aSignalToTheWholePipelineBringsTheCountWhileTheMainThreadLags() async throws {
        let run = try await sh(
            """
            seq 5000 > in; set -m
            strace -DD -o /dev/null -e inject=/poll:delay_exit=300ms pace 50ms in 2> err | cat > out &
            await has out 3; kill -INT %%; wait; cat err
            """)
        #expect(run.out.contains(/interrupted; .* unsent/))
    }
}

@Suite struct ControlTests {
    @Test func aRunIsSteeredThroughItsSocket() async throws {
        let run = try await sh(
            """
            seq 4 > f; pace -p 1h f --control c > out & await has out 1; mode c
            pace ctl c step; echo $?; pace ctl c pause; pace ctl c step; pace ctl c status --json | cut -d, -f2
            pace ctl c set 1ms; pace ctl c resume; wait; cat out; ls c; pace ctl c status; echo $?
            """)
        #expect(run.words == #"srw------- 2 "released":2 1 2 3 4 1"#)
    }

    @Test func aStaleSocketIsReplacedAndALiveOneLeftAlone() async throws {
        let run = try await sh(
            """
            pace --tick 1h --control c > out & await has out 1; pace 0 --control c; echo $?
            pace ctl c pause; echo $?; kill -9 $!; wait $!; echo a | pace -p 0 --control c
            """)
        #expect(run.words == "1 0 a" && run.err.contains("in use"))
    }

    @Test(needs("perl")) func badClientsDisturbNobody() async throws {
        let run = try await sh(
            """
            seq 2 > f; pace -p 1h f --control c > out & pace=$!; await has out 1
            perl -MIO::Socket::UNIX -e '$SIG{PIPE} = "IGNORE"; @all = map { IO::Socket::UNIX->new("c") } 1..50;
                print { $all[49] } "flu"; print { $all[48] } "\\xff" x 9999; print { $all[47] } "\\0\\n";
                exit system "pace ctl c flush"'; echo $?; wait $pace; cat out
            """)
        #expect(run.words == "0 1 2")
    }

    @Test(arguments: [
        ("seq 9 | pace -p 1/m --ramp 0s=off > out", "pace: stopped; 8 records unsent"),
        ("seq 9 > in; pace -L 1 --ramp 0s=off in > out", "pace: stopped; 17 bytes unsent"),
        ("pace 1/m --ramp 0s=off --tick > out", ""),
    ])
    func aRampThatStopsTheRunSaysWhatIsLeft(script: String, message: String) async throws {
        let run = try await sh(script)
        #expect(run.status == 0 && run.err.prefix { $0 != "," && $0 != "\n" } == message, "\(run.err)")
    }
}
