import Testing

@Suite struct LockstepTests {
    @Test(arguments: ["100ms", "10/s"]) func aLateReaderSeesEveryGapWhole(pace: String) async throws {
        let run = try await sh("seq 4 | pace -p \(pace) --lockstep | { sleep 0.5; pace 0 -t elapsed; }")
        #expect(run.lines.count == 4 && run.gaps.reduce(0, +) >= 0.2)
    }

    @Test func onlyWhatHasBeenReadIsSettled() async throws {
        let run = try await sh(
            "seq 5 > in; pace -p 0 --lockstep --state s in | { read a; read b; sleep 0.1; echo $a $b; }; pace -p 0 --state s in"
        )
        #expect(run.words == "1 2 3 4 5")
    }

    @Test func aReaderThatLeavesWithTheLastRecordIsNoLoss() async throws {
        #expect(
            try await sh("seq 9 > in; pace -p 0 -n 2 --lockstep in | head -n 2; echo ${PIPESTATUS[0]}").words == "1 2 0"
        )
    }

    @Test func aRecordLargerThanThePipeGoesWholeAndAFileTakesAllAtOnce() async throws {
        let run = try await sh(
            "printf '%030000d\\n' 1 2 3 > in; pace -p 0 --lockstep in | cmp - in && pace -p 0 --lockstep in > out && cmp out in"
        )
        #expect(run == Outcome())
    }

    @Test(needs("python3"), onLinux("pipes that can be resized")) func itWaitsWithoutWakingAndGivesThePipeItsSizeBack()
        async throws
    {
        let run = try await sh(
            """
            seq 3 > in; python3 - <<'END'
            import fcntl, os, pathlib, select, socket, subprocess, time
            reader, writer = os.pipe()
            size = lambda: fcntl.fcntl(writer, fcntl.F_GETPIPE_SZ)
            before, pace = size(), subprocess.Popen("pace -pq 0 --lockstep in".split(), stdout=writer)
            select.select([reader], [], [])
            switches = lambda: pathlib.Path(f"/proc/{pace.pid}/status").read_text().split("voluntary")[1]
            def isAsleep():
                first = switches()
                time.sleep(0.3)
                return first == switches()
            print(any(isAsleep() for _ in range(30)), size() < before)
            pace.terminate()
            pace.wait()
            print(size() == before, os.read(reader, 99))
            print(subprocess.run("pace 0 --lockstep in".split(), stdout=socket.socketpair()[0]).returncode)
            END
            """)
        #expect(run.words == #"True True True b'1\n' 2"# && run.err.contains("socket"))
    }

    @Test func aCommandWithoutDashXIsRecognized() async throws {
        let run = try await sh("pace 1s -- echo hi")
        #expect(run.err.contains("to run echo for each record, put -x before it"))
    }
}
