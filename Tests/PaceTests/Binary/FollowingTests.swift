import Testing

@testable import Pacing

/// Following many files, through all that happens to them.
@Suite struct FollowingTests {
    @Test func nineHundredFilesAreFollowedThroughARotation() async throws {
        let run = try await sh(
            """
            ulimit -n 1024; mkdir d old
            for n in $(seq 900); do echo a$n > d/$n; done
            pace -pq 0 -f -n 1800 d/* > out &
            await has out 900
            mv d/* old; for n in $(seq 900); do echo b$n > d/$n; done
            await has out 1800; sort -u out | wc -l
            """)
        #expect((run.words, run.err) == ("1800", ""))
    }

    @Test func theHoleThatAWriterLeavesAfterATruncationIsSkipped() async throws {
        let run = try await sh(
            """
            exec 9> log; seq 999 >&9
            pace -p 0 -f --max-record 1K -n 1000 log > out &
            await has out 999
            : > log; echo after >&9
            wait $!; tail -n 1 out
            """)
        #expect(run == Outcome(out: "after\n"))
    }

    @Test func aLateWriteIsFoundAfterASecondRotation() async throws {
        let run = try await sh(
            """
            exec 9>> log; echo a >&9
            pace -p 0 -f -n 4 log > out &
            await has out 1
            mv log log.2; echo b > log; await has out 2
            mv log log.1; echo c > log; await has out 3
            echo late >&9
            await has out 4; cat out
            """)
        #expect(run.words == "a b c late")
    }

    @Test(onLinux("a queue of news that can overflow"), needs("python3")) func anOverflowOfNewsMissesNothing()
        async throws
    {
        let run = try await sh(
            """
            echo a > log
            pace -p 0 -f -n 2 log > out &
            await has out 1; kill -STOP $!
            python3 -c 'import os
            open("x", "w")
            for _ in range(int(open("/proc/sys/fs/inotify/max_queued_events").read()) // 4 + 9): os.rename("x", "y"); os.rename("y", "x")'
            mv log log.1; echo b > log; kill -CONT $!
            await has out 2; cat out
            """)
        #expect(run.words == "a b" && run.err.contains("checking every followed file again"))
    }

    @Test(arguments: ["", "-f --once"]) func aRecordTellsWhichFileItCameFrom(following: String) async throws {
        let run = try await sh(
            """
            printf '1\\n2\\n3\\n' > a; echo 4 > 'b"'; export PACE_FILE=inherited
            echo 0 | pace -p 0 \(following) - a 'b"' -x sh -c 'echo $1${PACE_FILE-none}' sh {} | sort
            pace -p 0 \(following) --batch 2 --batch-wait 1h a 'b"' -x sh -c 'echo ${PACE_FILE-mixed}'
            echo 0 | pace 0 \(following) --json - 'b"' | sed 's/.*"waited":[0-9.]*,//' | sort
            """)
        #expect(run.words == #"0none 1a 2a 3a 4b" a mixed "file":"b\"","record":"4"} "record":"0"}"#)
    }
}
