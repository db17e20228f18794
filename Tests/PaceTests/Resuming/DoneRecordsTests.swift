import Messages
import Testing

@testable import Pacing
@testable import Records
@testable import Reports
@testable import Resuming
@testable import Writing

/// The two ways of knowing what is done, each without a pipeline or a disk.
@Suite struct DoneRecordsTests {
    /// One run of a job. Its progress goes through the text of a state on its way to the next run.
    final class Run {
        let log: ProgressLog
        let done: any DoneRecords
        var warnings: [UInt8] = []
        private var position = 1

        init(byID: Bool, after earlier: Run? = nil) throws {
            var progress = JobProgress(kind: .stream)
            progress.apply(.identity(JobIdentity()))
            progress.apply(.plainForm)
            if let earlier {
                earlier.done.noteWait()
                earlier.done.noteStanding()
                let block = StateText.block(.stream, earlier.log.takeWhole(), .nothing, at: .zero, present: .now())
                progress = try #require(try StateText(parsing: StateText.versionLine + block).progress)
            } else if byID {
                progress.apply(.ids(.filed(options: "--id 1", IDProgress.Filed())))
            }
            log = ProgressLog(after: progress, isRecording: true) { true }
            let ids = IDFields(
                [Field(.number(1), typed: "1", cells: Cells(separator: nil))], table: nil, spelled: "--id 1")
            let input = JobInput(kind: .stream, operands: [], table: nil, size: nil, ids: byID ? ids : nil)
            let advice = ResumingAdvice(forState: "s", input: input)
            weak var run: Run?
            done =
                byID
                ? try DoneByID(
                    in: log, reader: IDReader(ids, of: progress.identity!), file: IDFile(besideState: "s"), places: nil,
                    takeover: progress.hasIDs ? nil : Takeover(in: log, pipeKeeper: nil, advice: advice, table: nil),
                    inputSize: nil, console: Console(isQuiet: true, sink: ReadySink { run?.warnings += $0 }))
                : DoneByPlace(in: log, pipeKeeper: nil, advice: advice, table: nil, inputSize: nil)
            run = self
        }

        /// Reads a record for each word, and returns those that are to do.
        func read(_ words: String) throws -> [Parcel] {
            var toDo: [Parcel] = []
            for var parcel in parcels(words.split(separator: " ").map { $0.replacing("=", with: " ") + "\n" }.joined())
            {
                parcel.position = position
                position += parcel.count
                try done.sift(parcel, into: &toDo)
            }
            return toDo.flatMap { parcel in
                var rest = parcel
                return (0..<parcel.count).compactMap { _ in rest.removeFirst(records: 1) }
            }
        }

        /// Reads a whole input. A record with a "!" fails, one with a "?" stays unsent, and the others succeed.
        @discardableResult
        func play(_ words: String) throws -> String {
            let toDo = try read(words)
            try done.noteEndOfInput(isWhole: true)
            for record in toDo where !record.string.contains("?") {
                if record.string.contains("!") {
                    _ = done.noteFailure(of: record, because: "no")
                } else {
                    done.noteSuccess(of: record)
                }
            }
            return toDo.map { $0.string.dropLast().replacing(" ", with: "=") }.joined(separator: " ")
        }
    }

    @Test(arguments: [false, true]) func onlyWhatHasSucceededIsDone(byID: Bool) throws {
        let first = try Run(byID: byID)
        try first.play("a b! c d? e")
        #expect((first.log.progress.doneCount, first.log.progress.failedCount) == (3, 1))
        #expect(try Run(byID: byID, after: first).play("a b! c d? e f") == "b! d? f")
    }

    @Test func placesRefuseAnotherOrder() throws {
        let first = try Run(byID: false)
        try first.play("a b")
        #expect(throws: Failure.self) { try Run(byID: false, after: first).play("b a") }
    }

    @Test func idsTakeAnyOrderAndThePresentText() throws {
        let first = try Run(byID: true)
        try first.play("a b=! c d=?")
        let second = try Run(byID: true, after: first)
        #expect(try second.play("n d=mended c=changed b=mended n") == "n d=mended b=mended")
        #expect(second.log.progress.failedCount == 0 && second.warnings.isEmpty)
    }

    @Test func unsentIDsThatAnInputLacksAreCountedOnce() throws {
        let first = try Run(byID: true)
        try first.play("a=? b=? c=? d=!")
        let second = try Run(byID: true, after: first)
        try second.play("a")
        let third = try Run(byID: true, after: second)
        #expect(try third.play("b") == "b")
        #expect(String(decoding: second.warnings, as: UTF8.self).contains("lacks 2 records") && third.warnings.isEmpty)
    }

    @Test func theKeyDependsOnTheIDAndTheTextAlone() throws {
        let first = try Run(byID: true)
        let keys = try first.read("a=1 b=1").map { first.done.keys.key(for: [$0]) }
        let second = try Run(byID: true, after: first)
        let later = try second.read("b=2 a=1").map { second.done.keys.key(for: [$0]) }
        #expect(later[1] == keys[0] && Set(keys + later).count == 3)
    }

    @Test func aJobChangesOverAndKeepsTheKeysOfItsUnfinishedRecords() throws {
        let first = try Run(byID: false)
        let records = try first.read("a b c d b")
        for index in [0, 2] { first.done.noteSuccess(of: records[index]) }
        let second = try Run(byID: true, after: first)
        #expect(try second.read("a b").isEmpty && !second.done.hasFoundPlace && !second.log.hasChanges)
        #expect(try second.read("c d b").map(\.string) == ["b\n", "d\n"])
        let third = try Run(byID: true, after: second)
        let keys = try third.read("d c b a").map { third.done.keys.key(for: [$0]) }
        #expect(keys == [3, 1].map { first.done.keys.key(for: [records[$0]]) })
    }

    @Test(arguments: ["a x c", "a b", ""]) func anInputThatDiffersChangesNothing(input: String) throws {
        let first = try Run(byID: false)
        try first.play("a b c")
        let second = try Run(byID: true, after: first)
        #expect(throws: Failure.self) { try second.play(input) }
        #expect(!second.log.hasChanges && !second.log.progress.hasIDs)
    }
}
