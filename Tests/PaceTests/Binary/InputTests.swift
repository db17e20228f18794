import Testing

@testable import Pacing

@Suite struct InputTests {
    @Test(arguments: [
        (#"a\nb\0c\0"#, "-0", "a\nb\0c\0"), (#"a\0"#, "-z -t %%%C", "%20 a\0"),
        (#"a\nb\n\nc\n"#, #"-t %C -d '\n\n'"#, "20 a\nb\n\n20 c\n"), ("a,b", #"-t %C -d '\x2c'"#, "20 a,20 b"),
        ("abcde", "--record-size 2 -n 2", "abcd"),
        (#"E1\r\n at\r\nE2\r\n"#, "-t %C --record-start '^E.$'", "20 E1\r\n at\r\n20 E2\r\n"),
        (#"\xef\xbb\xbfa\n"#, "-t %C", "20 a\n"), (#"\xef\xbb\xbfa\n"#, "-p | wc -c", "5\n"),
        (#"\xef\xbb\xbfa\n"#, #"-t %C -d '\n'"#, "20 \u{FEFF}a\n"),
        (#"\xff\xfea\0\r\0\n\0\xe9\0"#, "-t %C", "20 a\r\n20 é"), (#"\xfe\xff\0a\0\r\0b"#, "-t %C", "20 a\r20 b"),
        (#"\xff\xfe\0\0a\0"#, "-p | cmp - f", ""), (#"\xff\xfea\0"#, #"-p -d '\n' | cmp - f"#, ""),
        (#"\xff"#, "-p | cmp - f", ""),
        (#"a\rb\r"#, "-t %C", "20 a\r20 b\r"), (#"a\rb\n"#, "-t %C", "20 a\rb\n"),
    ])
    func recordsInFiles(bytes: String, options: String, expected: String) async throws {
        let run = try await sh("printf '\(bytes)' > f; pace 0 f \(options)")
        #expect((run.out, run.status) == (expected, 0))
    }

    @Test(arguments: [
        (#"printf 'a\rb\r'"#, #"-d '\r'"#), ("seq 9 | gzip", "zcat"), (#"printf '\xff\xfea\0'"#, "UTF-16"),
    ])
    func streamsBringOneHint(producer: String, hint: String) async throws {
        let run = try await sh("\(producer) | pace -p 0 2>&1 > /dev/null")
        #expect(run.lines.count == 1 && run.out.contains(hint))
    }

    @Test func aSilenceCompletesARecordOfSeveralLines() async throws {
        let run = try await sh(
            "{ printf 'E\\n a\\nha'; await has out 2; echo lf; } | pace 0 -t %C --record-start ^E > out; cat out")
        #expect(run.out == "20 E\n a\n20 half\n")
    }

    @Test func beingHeldBackIsNoSilence() async throws {
        let run = try await sh(
            "{ printf 'E\\nE\\nE\\n'; yes ' a' | head -30000; } > f; pace 200ms -b 0 -t %C --record-start ^E --record-timeout 1ms f | grep -c ^20"
        )
        #expect(run.words == "3")
    }

    @Test func ticksEndAtASignalEvenWithoutAWait() async throws {
        #expect(
            try await sh("pace -p --tick 0 > out & await test -s out; kill $!; wait $!; echo $?; head -3 out").words
                == "143 1 2 3")
    }
}

@Suite struct FollowTests {
    @Test func underRenameAndCreateEveryNumberArrivesOnceInOrder() async throws {
        let run = try await sh(
            """
            seq 10 > log; pace -p 20k/s -b 1 -f log -n 20010 > out & await has out 10
            for n in $(seq 0 39); do mv log log.$n; seq $((n * 500 + 11)) $((n * 500 + 510)) > log; done
            wait; seq 20010 | cmp - out
            """)
        #expect(run == Outcome())
    }

    @Test func filesRotatedWhileItWasStoppedAreFound() async throws {
        let run = try await sh(
            """
            echo 1 > log; pace -p 0 -f log -n 4 > out & await has out 1; kill -STOP $!
            for n in 2 3 4; do mv log.2 log.3; mv log.1 log.2; mv log log.1; echo $n > log; done 2> /dev/null
            kill -CONT $!; wait; cat out
            """)
        #expect(run == Outcome(out: "1\n2\n3\n4\n"))
    }

    @Test func theOldFileIsReadUntilTheWriterMovesOn() async throws {
        let run = try await sh(
            """
            echo 1 > log; pace -p 0 -f log -n 3 > out & await has out 1
            mv log old; : > log; sleep 0.1; echo 2 >> old; await has out 2; echo 3 >> log; wait; cat out
            """)
        #expect(run.words == "1 2 3")
    }

    @Test func truncationIsSeenEvenIfTheFileHasGrownAgain() async throws {
        let run = try await sh(
            "echo a > log; pace -p 0 -f log -n 3 > out & await has out 1; kill -STOP $!; seq 2 > log; kill -CONT $!; wait; cat out"
        )
        #expect(run == Outcome(out: "a\n1\n2\n"))
    }

    @Test func aTruncationThatTookUnreadDataIsReported() async throws {
        let run = try await sh(
            "seq 99999 > log; pace 1h -f log > out 2> err & await has out 1; : > log; await has err 1; cat err")
        #expect(run.out.hasPrefix("pace: log: the file was truncated; lost at least 523352 unread bytes"))
    }

    @Test func aNameIsFollowedIntoExistenceAndThroughLinks() async throws {
        let run = try await sh(
            """
            pace -p 0 -f d/log -n 3 > out 2> err & await has err 1
            mkdir d e; echo 1 > e/a; ln -s ../e/a d/log; await has out 1
            rm e/a; echo 2 > e/a; await has out 2; echo 3 > e/b; ln -sf ../e/b d/log; wait; cat out
            """)
        #expect(run.words == "1 2 3")
    }

    @Test(onLinux("inotify"), arguments: [("b", false), ("b c", true)])
    func aLinkThatMovesOnBeforeItsFileIsOpenedIsReported(targets: String, isReported: Bool) async throws {
        let run = try await sh(
            """
            echo a > a; ln -s a log; pace -p 0 -f log -n 2 > out & await has out 1
            kill -STOP $!; await 'test "$(state $!)" = T'
            for file in \(targets); do echo $file > $file; ln -sf $file log; done; kill -CONT $!; wait $!; echo $?; cat out
            """)
        #expect(run.words == "\(isReported ? 1 : 0) a \(targets.suffix(1))")
        let warning = "pace: log: a file of this name was removed or replaced before it could be read\n"
        #expect(run.err == (isReported ? warning : ""))
    }

    /// In a user namespace of its own, a process can be denied watches without harm to any other.
    @Test(
        .enabled("user namespaces are not allowed") {
            try await sh("unshare -Ur sh -c 'echo 0 > /proc/sys/user/max_inotify_watches'").status == 0
        }, arguments: ["watches", "instances"])
    func withoutInotifyItPolls(lacking: String) async throws {
        let run = try await sh(
            """
            unshare -Ur sh -c 'echo 0 > /proc/sys/user/max_inotify_\(lacking); exec pace -p 0 -f log -n 5' > out 2> err &
            await has err 1; echo 1 > log; await has out 1; echo 2 >> log; await has out 2
            echo 3 >> log; mv log old; echo 4444 > log; await has out 4; grep -h '^inotify' /proc/$!/fdinfo/*
            echo 5 > log; wait; cat out
            """)
        #expect(run.words == "1 2 3 4444 5")
    }

    @Test func aLateWriteToTheOldFileIsNotLost() async throws {
        let run = try await sh(
            "echo 1 > log; pace -p 0 -f log -n 4 > out & await has out 1; mv log old; echo 2 > log; await has out 2; echo 3 >> old; await has out 3; echo 4 >> log; wait; cat out"
        )
        #expect(run.words == "1 2 3 4")
    }

    /// strace stops pace just after pace has found the directory missing.
    @Test(needs("strace")) func aDirectoryThatAppearsBeforeItsParentIsWatchedIsSeen() async throws {
        let run = try await sh(
            """
            mkdir a; log=$(pwd -P)/a/b/log
            strace -D -o calls -P "${log%/*}" -e inject=%%stat:signal=STOP:when=1 pace -p 0 -f -n 1 "$log" > out 2> err &
            await grep -q stopped calls; mkdir a/b; kill -CONT $!; await grep -q waiting err
            echo 1 > "$log"; await has out 1; cat out
            """)
        #expect(run.words == "1")
    }

    @Test func aNameIsFollowedWhenADirectoryFarAboveIsReplaced() async throws {
        let run = try await sh(
            "put() { mkdir -p a/b; echo $1 > a/b/log; }; put 1; pace -p 0 -f a/b/log -n 2 > out & await has out 1; mv a old; put 2; await has out 2; cat out"
        )
        #expect(run.words == "1 2")
    }

    @Test func aLogThatOpensWithAProgressBarStillHasLines() async throws {
        let run = try await sh(
            "printf '1\\r2\\r' > log; pace -p 0 -f log > out & await test -s out; echo 3 >> log; await has out 1; cat out"
        )
        #expect(run.out == "1\r2\r3\n")
    }

    @Test func fromEndKeepsHalfALineWhole() async throws {
        let run = try await sh(
            "printf 'old\\nha' > log; pace -p 0 -f --from-end log later -n 1 2> err & await has err 1; echo lf >> log; wait"
        )
        #expect(run.out == "half\n")
    }

    @Test func noInputIsStarved() async throws {
        #expect(try await sh("seq 900000 > a; echo b > b; pace -p 0 -f a b -n 2000 | grep -c b").words == "1")
    }

    @Test(arguments: ["mkfifo q; pace -p 0 -f q -n 20 &", "pace -p 0 -f q -n 20 2> err & await has err 1; mkfifo q;"])
    func aFIFOOutlivesItsWriters(start: String) async throws {
        #expect(try await sh(start + " for n in $(seq 20); do echo $n > q; done; wait").out == lines(1...20))
    }

    @Test func pipesStillEnd() async throws {
        #expect(try await sh("echo a | pace -pf 0; pace -pf 0 <(echo b)") == Outcome(out: "a\nb\n"))
    }
}
