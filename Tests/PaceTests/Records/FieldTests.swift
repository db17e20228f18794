import Testing

@testable import Records
@testable import Timing

@Suite struct FieldTests {
    func value(_ options: String, in text: String) throws -> String? {
        let key = try #require(try settings("1s " + options).plan.labels.key)
        let parcel = Parcel(copying: Array(text.utf8), syntax: Syntax(delimiter: []))
        return withExtendedLifetime(parcel) { key(parcel.firstRecord).map { String(decoding: $0, as: UTF8.self) } }
    }

    @Test(
        arguments: [
            (".a", #"{"a":"x"}"#, "x"), (".a", #" { "b" : [1, {"a":2}], "a" : 1.50 } "#, "1.50"),
            (".a", #"{"a":"\u00e9\ud83d\ude00\n"}"#, "é😀\n"),
            (".a.b", #"{"b":0,"a":{"x":"}\"","b":true}}"#, "true"), (".a[1]", #"{"a":[[],{"k":[ ]}]}"#, #"{"k":[ ]}"#),
            (#"."x.y""#, #"{"x\u002ey":3}"#, "3"), (".[0]", "[7]", "7"), (".a", #"{"a":""}"#, ""),
            (".a", #"{"a":null}"#, nil),
            (".a", #"{"A":1}"#, nil), (".a[2]", #"{"a":[1,2]}"#, nil), (".a", #"{"b":,"a":1}"#, nil),
            (".a", #"{"a":"\x"}"#, nil), (".a", "a", nil),
        ] as [(String, String, String?)])
    func aPathFindsItsValue(path: String, text: String, expected: String?) throws {
        #expect(try value("--key-field " + path, in: text) == expected)
    }

    @Test func aKeyAndACostShareOneScanOfEachRecord() throws {
        let records = [
            #"{"p":{"a":["\\\"}", {"u":"no"}]},"u":"a","n":2}"#,
            #"{"p":{"a":1},"u":"b","q":[[[[[[[[[{"x":[]}]]]]]]]]],"n":5}"#,
            #"{"p":{"a":"xxxxxxxxxxxxxxxxxxxxxxxxxxxx\\"},"n":1,"u":"a"}"#, #"{"p":[],"n":1,"u":"b"}"#,
        ]
        let rig = try Rig("-p 1units/s --key-field .u --cost-field .n").play(records.map { $0 + "\n" }.joined())
        #expect(rig.milliseconds == [0, 0, 2000, 5000])
    }

    @Test func aRejectedRecordGivesItsTurnBackToItsOwnKey() throws {
        let rig = try Rig("-pq 1s --key-field 1 --cost-field 2 --limit 99units/s").play("a 1\nb x\nb 1\na 1\n")
        #expect(rig.released == "a 1 b 1 a 1" && rig.milliseconds == [0, 0, 1000])
    }

    @Test func aPathIsFoundBehindAnyDepth() throws {
        let deep = String(repeating: "[", count: 200_000) + String(repeating: "]", count: 200_000)
        #expect(try value("--key-field .b", in: #"{"a":\#(deep),"b":1}"#) == "1")
    }

    @Test(arguments: [(#"a,"eu""#, "eu"), (#"a, "e,""u" ,z"#, #"e,"u"#), (#"a,5" disk"#, #"5" disk"#), ("a,", "")])
    func aCellLosesItsQuoting(text: String, unquoted: String) throws {
        #expect(try value("--key-field 2 --field-separator ,", in: text) == unquoted)
    }

    @Test func rowsAreTheSameHoweverTheyAreCut() {
        let rows = ["a,\"b\n\"\"\",c\r\n", "5\" disk,x\n", " \"\n\",\"\"\n", "\"\"\"\"\n", "\n", "last,\"q\""]
        let bytes = Array(rows.joined().utf8)
        var random = SeededGenerator(seed: 1)
        for longest in [1, 2, 3, 5, 9, 999] {
            var (framer, rest, seen) = (
                Framer(RowFraming(.lines, separators: [[0x2C]]), longestRecord: 99), bytes[...], [String]()
            )
            func note(_ run: Parcel?) { run?.forEachRecord { seen.append(String(decoding: $0.bytes, as: UTF8.self)) } }
            while !rest.isEmpty {
                let size = longest == 999 ? longest : Int.random(in: 1...longest, using: &random)
                framer.append(Array(rest.prefix(size)))
                rest = rest.dropFirst(size)
                note(framer.frame())
            }
            note(framer.frameAtPause(isEnd: true))
            #expect(seen == rows)
        }
    }

    @Test(arguments: [(1, true), (99, true), (100, false)]) func aKeyThatNoRecordHasBringsAHint(
        count: Int, isCutShort: Bool
    ) throws {
        let rig = try Rig("-p 0 --key x", isWatched: true).play(lines(1...count) + (isCutShort ? "" : "x\n"))
        let subject = count == 1 ? "no record" : "none of the first \(count) records"
        #expect(rig.messages.text.hasPrefix("pace: \(subject) has a key"))
        #expect(
            try Rig("-p 0 --key x").play("a\n").messages.text
                + Rig("-p 0 --key x", isWatched: true).play("a\nx\n").messages.text == "")
    }
}
