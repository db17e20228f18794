import Testing

@testable import Pacing
@testable import Platform
@testable import Records
@testable import Resuming

@Suite struct ResumingTests {
    /// When each of `records` goes in a second run, which begins `gap` after a first with `earlier` has ended.
    func resume(_ first: String, _ earlier: String, after gap: Int, _ second: String, _ records: String, isWhole: Bool)
        throws -> [Int]
    {
        let rig = try Rig("-p " + first)
        rig.subscriber.resume(from: SavedRules())
        let then = MachineClocks(boot: "one", uptime: s(500), wall: s(9000))
        rig.play(earlier)
        let block = StateText.block(
            .stream, [], rig.subscriber.takeSavedRules(isWhole: isWhole), at: rig.scheduler.now, present: then)
        let next = try Rig("-p " + second)
        let now =
            isWhole
            ? MachineClocks(boot: "two", uptime: s(1), wall: s(9000 + gap))
            : MachineClocks(boot: "one", uptime: s(500 + gap), wall: s(0))
        var text = try StateText(parsing: StateText.versionLine + block)
        next.subscriber.resume(from: text.takeSavedRules(at: .zero, present: now))
        return next.play(records).milliseconds
    }

    @Test(
        arguments: [
            ("10s", "a\n", "10s", "a\nb\n", [7000, 17000]),
            ("6/m", "a\n", "6/m", "a\n", [7010]),
            ("10s --burst 3", "a\nb\n", "10s --burst 3", "a\nb\nc\n", [0, 7000, 17000]),
            ("--limit 2/m", "a\n", "--limit 2/m", "a\nb\nc\n", [0, 57000, 60000]),
            ("--limit 6B/m", "abc\n", "--limit 6B/m", "a\nb\n", [0, 57000]),
            ("10s --key .", "a\n", "10s --key .", "a\nb\n", [0, 7000]),
            ("10s --key . --limit 2/m", "a\nb\n", "10s --key . --limit 2/m", "c\n", [57000]),
            ("10s --key .", "a\n", "10s", "a\n", [7000]),
            ("1h", "a\n", "5s", "a\n", [2000]),
            // A ramp stays at its start until the first release, and only then begins to rise.
            ("10s", "a\n", "10s --ramp 10s=20/s", "a\nb\n", [7000, 7954]),
            ("0", "a\n", "1m", "a\n", [57000]),
            ("--limit 2/m", "a\nb\n", "--limit 3/2m", "a\nb\n", [0, 117000]),
        ] as [(String, String, String, String, [Int])], [true, false])
    func theRulesCarryOver(row: (String, String, String, String, [Int]), isWhole: Bool) throws {
        #expect(try resume(row.0, row.1, after: 3, row.2, row.3, isWhole: isWhole) == row.4)
    }

    @Test func aClockThatWasSetBackCostsAtMostOneWait() throws {
        #expect(try resume("10s", "a\n", after: -5000, "10s", "a\n", isWhole: true) == [10000])
    }

    @Test(arguments: [
        ("--grace 5s -x 3", 3000, 2, 0, 1), ("--grace 5s -x 3 a", 3000, 1, 1, 1),
        ("--grace 5s --retry 1 -x 3 a", 3000, 1, 0, 2),
        ("--grace 1s -x 3", 3000, 0, 0, 3), ("-x 3", 3000, 0, 0, 3),
        ("--grace 5s --retry 1 --retry-delay 1m -x 0 abc", 1000, 0, 0, 3),
    ])
    func aGraceLetsCommandsCountByTheirOwnResults(options: String, end: Int, released: Int, failed: Int, unsent: Int)
        throws
    {
        let rig = try Rig("-p 0 -j 2 " + options)
        rig.scheduler.at(s(1), rig.interrupt)
        let counts = rig.play("a\nb\nc\n").ledger.counts
        #expect((rig.released, rig.ending?.time) == ("a b", ms(end)))
        #expect((counts.released, counts.failed, counts.unsent) == (released, failed, unsent))
    }

    @Test func aSecondSignalEndsTheGrace() throws {
        let rig = try Rig("-p 0 --grace 9s -x 3")
        for time in [1, 2] { rig.scheduler.at(s(time), rig.interrupt) }
        #expect(rig.play("a\n").ledger.counts.unsent == 1)
    }

    @Test func stopStartsNothingMoreAndWaitsForCommands() throws {
        let rig = try Rig("-p 1s -j 3 --retry 1 -x 3 a")
        rig.scheduler.at(ms(1500)) { rig.steer(.stop) }
        #expect(rig.play("a\nb\nc\n").released == "a b")
        #expect((rig.undelivered, rig.ledger.counts.unsent, rig.ending?.time) == ("a\nc\n", 2, s(4)))
    }

    @Test func aDigestIsTheSameHoweverItsBytesAreCut() {
        let bytes = (0..<300).map { UInt8($0 % 251) }
        let values = (1...130).map { size in
            var digest = Digest()
            for start in stride(from: 0, to: bytes.count, by: size) {
                bytes[start...].prefix(size).withUnsafeBytes { digest.add($0) }
            }
            return digest.value
        }
        #expect(Set(values) == [Digest(bytes).value])
        let changed = bytes.indices.map { index in Digest(bytes[..<index] + [255] + Array(bytes[(index + 1)...])).value
        }
        #expect(Set(changed + (0...300).map { Digest(Array(repeating: 0, count: $0)).value }).count == 601)
    }
}
