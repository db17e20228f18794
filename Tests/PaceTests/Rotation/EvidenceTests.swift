import Testing

@testable import Rotation

/// What counts as the rest of a log, and as a later rotation.
@Suite struct EvidenceTests {
    let disk = MemoryDisk()
    let job: MemoryJob
    let banner = lines(1...400)

    init() { job = MemoryJob("/log/worker-1.log", on: disk) }

    func add(_ text: String, to name: String = "worker-1.log") { disk.append(text.utf8, to: "/log/" + name) }

    /// Replaces the log with an empty one, and leaves its bytes compressed under another name.
    func rotate(to name: String) {
        disk.wait()
        disk.compress("/log/worker-1.log", to: "/log/" + name, keepingTime: false)
        disk.remove("/log/worker-1.log")
        add("")
    }

    @Test(arguments: [(true, "b c"), (false, "c")]) func aStrangerNeedsAKibibyteInCommon(isLong: Bool, expected: String)
    {
        add(isLong ? banner : "a\n")
        job.run()
        add("b\n")
        rotate(to: "saved.gz")
        add("c\n")
        #expect(job.run() == expected && job.failures.isEmpty == isLong)
    }

    @Test func theLongestOfSeveralCopiesWins() {
        add(banner)
        job.run()
        for (line, name) in [("b", "worker-1.log.old"), ("c", "first"), ("d", "second")] {
            add(line + "\n")
            disk.copy("/log/worker-1.log", to: "/log/" + name)
        }
        disk.write([], to: "/log/worker-1.log")
        #expect(job.run() == "b c d" && job.failures.isEmpty)
    }

    @Test func theRotationOfANeighbourWithTheSameBannerNeverCounts() {
        add(banner)
        job.run()
        disk.remove("/log/worker-1.log")
        add(banner + "other\n", to: "worker-2.log.1")
        #expect(job.run() == "" && job.failures.first?.contains("is gone") == true)
    }

    @Test(arguments: [true, false]) func aProvenPatternServesWhenTheLogWasEmpty(knowsBirths: Bool) {
        disk.knowsBirths = knowsBirths
        add("a\n")
        job.run()
        rotate(to: "attic/worker-1.take1.gz")
        #expect(job.run() == "" && job.bookmarks["/log/worker-1.log"]?.patterns == ["attic/worker-1.take#"])
        for number in 2...3 {
            add("\(number)\n")
            rotate(to: "attic/worker-1.take\(number).gz")
            add("other\n", to: "attic/worker-2.take\(number)")
        }
        #expect(job.run() == "2 3" && job.failures.isEmpty)
    }

    /// The run is killed after each of its steps in turn.
    @Test(arguments: 0..<8) func anEmptyLogThatIsCompressedDuringARunIsNoLoss(steps: Int) {
        add("")
        job.start(isOnce: false)
        while job.advance() {}
        disk.rename("/log/worker-1.log", to: "/log/worker-1.log.1")
        disk.wait()
        add("")
        job.notify()
        disk.compress("/log/worker-1.log.1", to: "/log/worker-1.log.2.gz", keepingTime: true)
        disk.rename("/log/worker-1.log", to: "/log/worker-1.log.1")
        disk.wait()
        add("")
        job.notify()
        for _ in 0..<steps { _ = job.advance() }
        job.kill()
        add("a\n")
        #expect(job.run() == "a" && job.failures == [])
    }

    @Test func anOldRotationThatSomebodyUnpacksIsNotRead() throws {
        add("old\n", to: "worker-1.log.1")
        disk.compress("/log/worker-1.log.1", to: "/log/worker-1.log.1.gz", keepingTime: true)
        disk.remove("/log/worker-1.log.1")
        disk.wait()
        add("a\n")
        job.run()
        add("old\n", to: "worker-1.log.2")
        disk.nodes["/log/worker-1.log.2"]?.modified = try #require(disk.nodes["/log/worker-1.log.1.gz"]).modified
        disk.remove("/log/worker-1.log.1.gz")
        disk.rename("/log/worker-1.log", to: "/log/worker-1.log.1")
        add("b\n")
        #expect(job.run() == "b" && job.failures == [])
    }

    @Test func aNewMatchBringsItsRotationsFromAFolder() {
        job.operands = ["/log/*.log"]
        add("a\n")
        job.run()
        add("b\n", to: "old/other.log.1")
        disk.wait()
        add("c\n", to: "other.log")
        #expect(job.run() == "b c" && job.run() == "" && job.failures == [])
    }

    @Test func aLaterRotationIsReadHoweverOldItsTimeIs() {
        add("a\n")
        job.run()
        disk.rename("/log/worker-1.log", to: "/log/worker-1.log.2")
        add("b\n", to: "worker-1.log.1")
        disk.nodes["/log/worker-1.log.1"]?.modified = 7
        #expect(job.run() == "b" && job.failures.isEmpty)
    }

    @Test func aRotationThatCannotBeReadIsTriedByEveryRun() {
        add("a\n")
        job.run()
        disk.rename("/log/worker-1.log", to: "/log/worker-1.log.2")
        add("b\n", to: "worker-1.log.1")
        add("c\n")
        disk.unreadable = ["/log/worker-1.log.1"]
        #expect(job.run() == "" && job.run() == "" && job.failures.count == 2)
        disk.unreadable = []
        #expect(job.run() == "b c" && job.failures.count == 2)
    }

    @Test func otherLogsAreNeitherMentionedNorUnpacked() {
        add(banner)
        job.run()
        add("b\n")
        for number in 1...9 {
            add(lines(1000...2000), to: "other\(number)")
            disk.compress("/log/other\(number)", to: "/log/other\(number).1.gz", keepingTime: false)
            disk.unreadable.insert("/log/other\(number)")
        }
        rotate(to: "saved.gz")
        #expect(job.run() == "b" && job.failures.isEmpty && job.wholeUnpackings == 1)
    }

    @Test func aRunBesideManyRotationsOpensOnlyTheLogAndRemembersFew() {
        for number in (1...100).reversed() {
            add("old \(number)\n", to: "worker-1.log.\(number)")
            disk.wait(ticks: 1)
        }
        add("a\n")
        #expect(job.run() == "a" && job.bookmarks["/log/worker-1.log"]?.past.count == 16)
        let opened = disk.openedPaths.count
        #expect(job.run() == "" && Set(disk.openedPaths[opened...]) == ["/log/worker-1.log"])
        for number in 1...100 {
            disk.compress("/log/worker-1.log.\(number)", to: "/log/worker-1.log.\(number + 2).gz", keepingTime: true)
            disk.remove("/log/worker-1.log.\(number)")
        }
        disk.rename("/log/worker-1.log", to: "/log/worker-1.log.2")
        add("b\n", to: "worker-1.log.1")
        #expect(job.run() == "b" && job.failures.isEmpty)
    }

    @Test func aLogThatIsRotatedDuringEverySearchIsLeftToALaterRun() {
        add("a\n")
        job.run()
        var count = 0
        disk.beforeLook = { [disk] in
            disk.remove("/log/worker-1.log.\(count)")
            count += 1
            disk.create("/log/worker-1.log.\(count)")
        }
        #expect(
            job.run() == ""
                && job.failures.first?.contains("the log is rotated faster than its files can be opened") == true)
    }

    @Test func aSecondChangeWithinOneTickOfTheFileClockIsSeen() throws {
        add("")
        let survey = Survey(of: disk, ownFiles: OwnFiles.Paths())
        _ = survey.listing(of: "/log")
        add("", to: "new")
        #expect(try survey.next().listing(of: "/log").get().names == ["new", "worker-1.log"])
    }
}
