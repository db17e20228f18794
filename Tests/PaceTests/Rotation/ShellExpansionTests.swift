import Testing

/// A pattern that the shell expands shows the directory as it was a moment before pace looks.
@Suite struct ShellExpansionTests {
    let disk = MemoryDisk()
    let job: MemoryJob

    init() {
        job = MemoryJob("/log/app-1.log", on: disk)
        disk.append("a\n".utf8, to: "/log/app-1.log")
        job.run()
        disk.wait()
    }

    func compress(_ path: String) {
        disk.wait()
        disk.compress(path, to: path + ".gz", keepingTime: true)
        disk.remove(path)
    }

    @Test func aFileThatIsCompressedJustAfterItWasNamedIsRead() {
        disk.append("b\n".utf8, to: "/log/app-2.log")
        job.operands = ["/log/app-1.log", "/log/app-2.log"]
        compress("/log/app-2.log")
        #expect(job.run() == "b" && job.failures == [])
        job.operands = ["/log/app-1.log", "/log/app-2.log.gz"]
        #expect(job.run() == "" && job.failures == [])
    }

    @Test func aFileThatCameJustTooLateToBeNamedIsReadFromItsArchive() {
        disk.append("b\n".utf8, to: "/log/app-2.log")
        #expect(job.run() == "")
        compress("/log/app-2.log")
        job.operands = ["/log/app-1.log", "/log/app-2.log.gz"]
        #expect(job.run() == "b" && job.run() == "" && job.failures == [])
    }

    @Test func aCompressedFileIsForgottenOnceNoShellCanHaveMissedIt() {
        compress("/log/app-1.log")
        job.operands = ["/log/app-1.log.gz"]
        #expect(job.run() == "" && job.run() == "" && job.bookmarks.count == 1)
        disk.wait(ticks: 3_000_000_000 / MemoryDisk.tick)
        #expect(job.run() == "" && job.bookmarks.isEmpty && job.run() == "" && job.failures == [])
    }

    @Test func aLogOfWhichOnlyAnArchiveCanBeNamedIsAwaited() {
        disk.rename("/log/app-1.log", to: "/log/app-1.log.1")
        compress("/log/app-1.log.1")
        job.operands = ["/log/app-1.log.1.gz"]
        job.start(isOnce: false)
        while job.advance() {}
        disk.append("b\n".utf8, to: "/log/app-1.log")
        job.notify()
        while job.advance() {}
        #expect(job.lines == ["a", "b"] && job.failures == [])
    }
}
