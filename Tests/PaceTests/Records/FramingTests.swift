import Testing
import Timing

@testable import Records

@Suite struct FramingTests {
    /// Frames `input` whole, bytewise and cut at random, and expects the same records each time.
    func verify(
        _ framing: any Framing, _ input: String, _ expected: [String], longest: Int = 1 << 20, isStuck: Bool = false,
        sourceLocation: SourceLocation = #_sourceLocation
    ) {
        var random = SeededGenerator(seed: 7)
        for most in [Int.max, 1, 2, 3, 5, 40] {
            var framer = Framer(framing, longestRecord: longest)
            var (rest, runs) = (Array(input.utf8)[...], [Parcel?]())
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

    @Test func delimiters() {
        verify(DelimitedFraming(Syntax(delimiter: [0])), "a\nb\0\0c", ["a\nb\0", "\0", "c"])
        verify(DelimitedFraming(Syntax(delimiter: [10, 10])), "a\nb\n\n\nc\n\n\n\n", ["a\nb\n\n", "\nc\n\n", "\n\n"])
        verify(DelimitedFraming(Syntax(delimiter: Array("aab".utf8))), "aaabaaxaabaa", ["aaab", "aaxaab", "aa"])
        verify(DelimitedFraming(Syntax(delimiter: [10, 10])), "ab\n\nabc\n\n", ["ab\n\n"], longest: 2, isStuck: true)
    }

    @Test func sizes() {
        verify(SizedFraming(size: 3), "ab\ncdefg", ["ab\n", "cde", "fg"])
    }

    @Test func recordsOfSeveralLines() {
        let framing = MultilineFraming(.lines, reach: 4) { $0.first == UInt8(ascii: "#") }
        verify(
            framing, " x\n#a\n b\r\n\n#c\n#longer one\n d\n#e",
            [" x\n", "#a\n b\r\n\n", "#c\n", "#longer one\n d\n", "#e"])
        verify(framing, "#a\n#b\n c\n d\n e\n#f\n", ["#a\n"], longest: 8, isStuck: true)
        verify(framing, "#a\n#much too long", ["#a\n"], longest: 8, isStuck: true)
    }

    @Test func aLongRecordThatTricklesInIsMovedOnlyAFewTimes() {
        var framer = Framer(DelimitedFraming(.lines), longestRecord: 16 << 20)
        var places = Set<UnsafeRawPointer?>()
        for _ in 0..<20000 {
            framer.append([UInt8](repeating: 0, count: 100))
            _ = framer.frame()
            places.insert(framer.pending.baseAddress)
        }
        #expect(places.count < 20 && framer.pending.count == 2_000_000)
    }

    @Test(arguments: [false, true], [1, 3, 99]) func utf16(isBigEndian: Bool, step: Int) throws {
        let units = Array("\u{FEFF}é😀\n".utf16)
        let encode = { (units: [UInt16]) in
            units.flatMap { withUnsafeBytes(of: isBigEndian ? $0.bigEndian : $0, Array.init) }
        }
        var decoder = try #require(UTF16Decoder(beginning: encode(units)))
        let bytes = encode(units + [0xD800, 0x41, 0xDC00]) + [0x41]
        let text = stride(from: 0, to: bytes.count, by: step).flatMap { decoder.decode(bytes[$0...].prefix(step)) }
        #expect(text + decoder.finish() == Array("é😀\n\u{FFFD}A\u{FFFD}\u{FFFD}".utf8))
        #expect(
            UTF16Decoder(beginning: encode(units + [0])) == nil
                && UTF16Decoder(beginning: encode(units + [0xDC00])) == nil)
    }

    @Test func aRunSplitsAnywhere() throws {
        var random = SeededGenerator(seed: 2)
        let records = (0..<3000).map { _ in String(repeating: "x", count: .random(in: 0...30, using: &random)) + "\n" }
        var (run, rest) = (parcels(records.joined())[0], records[...])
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
        var whole = parcels(PaceTests.lines(1...999))[0]
        var record = whole.removeFirst(records: 1, bytes: .max)!
        let shared = record.bytes.baseAddress
        record.compact()
        #expect(record.bytes.baseAddress != shared && record.string == "1\n")
    }
}
