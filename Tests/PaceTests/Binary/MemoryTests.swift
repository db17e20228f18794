import Testing

/// The buffer's bytes bound the memory, also where records are tiny and their bookkeeping is not.
@Suite(onLinux("/proc")) struct MemoryTests {
    /// The peak resident size in kB, once pace has stopped taking input.
    func peak(_ options: String, megabytes: Int, records: Int = 400_000) async throws -> Int {
        let run = try await sh(
            """
            seq \(records) > in; pace -pq \(options) --buffer-bytes \(megabytes)M in --control c > out &
            taken() { pace ctl c status | head -n 1; }; await has out 1
            until before=$(taken); sleep 0.3; test "$before" = "$(taken)"; do :; done
            awk '/VmHWM/ { print $2 }' /proc/$!/status; kill -9 $!; wait 2> /dev/null
            """)
        return try #require(Int(run.words), "\(run)")
    }

    @Test(arguments: [
        "--key '.*' --key-limit 1/h --pass .", "1h --unique -b 100M", "1units/h --cost-field 1 -b 100M",
        "1h --key '.*' --state s",
    ])
    func memoryStaysWithinTwiceTheBuffer(options: String) async throws {
        // The first figure is what the program takes by itself, which depends on how it was built.
        let growth = try await peak(options, megabytes: 4) - peak("1h", megabytes: 4)
        #expect(growth < (2 * 4 + 8) * 1024)
    }

    /// Here pace takes all its input, so the input is only as long as one read.
    @Test func memoryStaysWithinTwiceTheBufferWhenOneReadDropsManyKeys() async throws {
        let options = "--key-field 1 --limit 1/h -b 0 -o drop-newest --mark-drops --linger"
        let growth = try await peak(options, megabytes: 1, records: 40_000) - peak("1h", megabytes: 1)
        #expect(growth < (2 * 1 + 8) * 1024)
    }

    @Test func aRecordThatPassesWaitsForRoomForItsKey() throws {
        let rig = try Rig("-p --key .* --key-limit 1/9s --pass . --buffer-bytes 2K").play(lines(1...4))
        #expect(rig.milliseconds == [0, 0, 9000, 9000])
        #expect(rig.messages.text.matches(of: /record 3 .* raise --buffer-bytes/).count == 1)
    }

    /// Every second record fails, because it has no cost. The short run has failures too, so that it pays for all that does
    /// not grow with their number. The last run reads the state that the long one has left.
    @Test(onReleaseBuild()) func aFailedRecordTakesAtMostAHundredBytes() async throws {
        let run = try await sh(
            """
            peak() {
                rm -f q; mkfifo q; exec 9<> q; : > out; pace -pq 1000Munits/s --cost-field 1 --state $1 in q > out 2> /dev/null 9>&- &
                seq $3 >&9; await has out $2; sleep 0.7; awk '/VmHWM/ { print $2 }' /proc/$!/status; exec 9>&-; wait $!
            }
            text=$(printf %0200d 0); pairs() { yes "1 $text"$'\\n'"x $text" | head -n $((2 * $1)) > in; }
            pairs 5000; peak small 5001 1; pairs 75000; peak s 75001 1; peak s 1 2
            """)
        let peaks = run.lines.compactMap { Int($0) }
        try #require(peaks.count == 3, "\(run)")
        #expect((max(peaks[1], peaks[2]) - peaks[0]) * 1024 < 70000 * 100)
    }
}
