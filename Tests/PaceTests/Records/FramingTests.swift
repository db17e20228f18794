import Records
import Testing
import Timing

@Suite struct FramingTests {
    /// Frames `input` whole, bytewise and cut at random, and expects the same records each time.
    func verify(
        _ framing: any Framing, _ input: String, _ expected: [String], longest: Int = 1 << 20, isStuck: Bool = false,
        sourceLocation: SourceLocation = #_sourceLocation
    ) {
        var random = SeededGenerator(seed: 7)
        for most in [Int.max, 1, 2, 3, 5, 40] {
            var framer = Framer(framing, longestRecord: longest)
            var (rest, runs) = (Array(input.utf8)[...], [Run?]())
            while !rest.isEmpty {
                let piece = rest.prefix(most == .max ? most : Int.random(in: 1...most, using: &random))
                rest = rest.dropFirst(piece.count)
                framer.append(Array(piece))
                runs.append(framer.frame())
            }
            runs.append(framer.frameAtPause(isEnd: true))
            var records: [[UInt8]] = []
            for run in runs { run?.forEachRecord { records.append(Array($0.bytes)) } }
            #expect(records == expected.map { Array($0.utf8) }, "reads of \(most)", sourceLocation: sourceLocation)
            #expect(framer.isStuck == isStuck, "reads of \(most)", sourceLocation: sourceLocation)
        }
    }

    @Test func lines() {
        verify(DelimitedFraming(.lines), "a\n\nb\r\n\0\nlast", ["a\n", "\n", "b\r\n", "\0\n", "last"])
        verify(DelimitedFraming(.lines), "", [])
    }

    @Test func aRecordThatIsTooLongStopsTheFramingAfterThoseBeforeIt() {
        verify(DelimitedFraming(.lines), "abc\nabcd\nb\n", ["abc\n"], longest: 3, isStuck: true)
        verify(DelimitedFraming(.lines), "abc\nabc", ["abc\n", "abc"], longest: 3)
    }

    @Test func aRunSplitsAnywhere() throws {
        var random = SeededGenerator(seed: 2)
        let records = (0..<3000).map { _ in String(repeating: "x", count: .random(in: 0...30, using: &random)) + "\n" }
        var (run, rest) = (runs(records.joined())[0], records[...])
        while !rest.isEmpty {
            let (count, size) = (Int.random(in: 1...700, using: &random), Int.random(in: 31...9000, using: &random))
            var left = size
            let expected = rest.prefix(count).prefix {
                left -= $0.utf8.count
                return left >= 0
            }
            let head = run.removeFirst(records: count, bytes: size)
            #expect(head?.string == expected.joined() && head?.count == expected.count)
            rest = rest.dropFirst(expected.count)
        }
    }

    @Test func aWaitingRecordDoesNotPinItsBlock() throws {
        var whole = runs(PaceTests.lines(1...999))[0]
        var record = whole.removeFirst(records: 1, bytes: .max)!
        let shared = record.bytes.baseAddress
        record.compact()
        #expect(record.bytes.baseAddress != shared && record.string == "1\n")
    }
}
