import Testing

@testable import Messages
@testable import Pacing

@Suite struct TableTests {
    @Test(
        arguments: [
            #"id,Note\n1,"a,\nb"\n"#, #"\xef\xbb\xbf"id",Note\r\n1,"a,\nb"\r\n"#, #"id; note \n;\n1;"a,\nb""#,
            #"id\tNOTE\r1\t"a,\nb"\r"#,
            #"sep=|\nid|note\n1|"a,\nb"\n"#, #"Report\n\nid,note\n1, "a,\nb"\n,\n"#, #"id;note;x, y\n1;"a,\nb";2\n"#,
        ], ["cat", "iconv -f utf-8 -t utf-16"])
    func aTableIsReadHoweverItWasSaved(text: String, saving: String) async throws {
        let run = try await sh(
            "printf '\(text)' | sed '1s/^\\xef\\xbb\\xbf\"id\",/\(saving == "cat" ? "&" : "\"id\",")/' | \(saving) > t; pace -q 0 --csv t -x echo {ID} {note:json}"
        )
        #expect(run == Outcome(out: "1 \"a,\\nb\"\n"))
    }

    static let tables = #"printf 'h,i\n1,a\n2,b' > t; printf 'H,i\n3,c\n' > same; printf 'x,y\n9,z\n' > other; "#

    @Test(arguments: [
        ("pace 1h --csv -n 1 t", "h,i 1,a"), ("pace 1h --csv -n 1 --undelivered u t same > out; cat u", "h,i 2,b 3,c"),
        ("pace 0 --csv t -x cat", "h,i 1,a h,i 2,b"), ("head -n 1 t | pace 0 --csv", "h,i"),
        (#"pace 0 --csv -t '%%,%j' -n 1 t | sed 's/[0-9]\{3\}/N/'"#, #"released,h,i "%,N",1,a"#),
        ("pace 0 --csv --json t | wc -l", "2"),
    ])
    func theHeaderOpensEachOutputOnceAndTakesNoTurn(script: String, expected: String) async throws {
        let run = try await sh(Self.tables + script)
        #expect((run.words, run.err) == (expected, ""))
    }

    @Test func aFileWithAnotherHeaderIsLeftOut() async throws {
        let run = try await sh(Self.tables + "pace 0 --csv t other same")
        #expect(run.words == "h,i 1,a 2,b 3,c" && run.status == 1)
        #expect(run.err == "pace: other: its header differs from the first file's, so it is left out\n")
    }

    @Test(arguments: [
        (#"id,email\n1,a\n"#, "emial", "the columns are 'id', 'email'; did you mean 'email'?"),
        (#"a,A\n1,2\n"#, "a", "appears 2 times"),
        (#"a,b;c\n1,2;3\n"#, "a", "--field-separator ',' or --field-separator ';'"),
        (#"a,b\n1,2\n"#, "3", "no column 3"),
    ])
    func aColumnThatCannotBeToldIsRefused(text: String, field: String, message: String) async throws {
        let run = try await sh(
            "printf '\(text)' > t; pace 0 --csv --key-field \(field) --undelivered u t t; status=$?; cat u; exit $status"
        )
        #expect((run.out, run.status) == ("", 2) && run.err.contains(message))
    }

    @Test func aQuoteThatNeverClosesIsNamedByItsLineAndLosesNothing() async throws {
        let run = try await sh(#"printf 'h\n"a\nb"\n"c\nd\n' | pace 0 --csv --undelivered u; echo $?; cat u"#)
        #expect(run.words == #"h "a b" 1 h "c d"# && run.err.contains("opens in line 4"))
    }

    @Test func aTitleThatIsTakenForTheHeaderBringsANotice() async throws {
        #expect(try await sh(#"printf 'Title\na,b\n1,2\n' | pace 0 --csv"#).err.contains("looks like a title"))
    }

    @Test func aFollowedTableKeepsItsHeaderThroughRotation() async throws {
        let run = try await sh(
            """
            printf 'h,i\\n0,z\\n' > t
            pace 0 --csv -f --from-end -n 3 --control c t -x echo {i} > out &
            await pace ctl c status '> /dev/null'; echo 1,a >> t; await has out 1
            mv t t.1; printf 'h,i\\n2,b\\n' > t; await has out 2
            echo 3,c > t; wait $!; cat out
            """)
        #expect((run.words, run.err) == ("a b c", ""))
    }

    @Test(arguments: [
        ("{2} {.}", "1 2", ""), ("{1:url} {:json}", "é/ b", #"%C3%A9%2F "é/ b""#),
        ("{.a} {.a:json} {.n:json}", #"{"a":"{.n}","n":[1]}"#, #"{.n} "{.n}" [1]"#),
        (#"%{1} ${1} \{1} {print} {"k":{1:json}} {"k":1}"#, "v", #"%{1} ${1} {1} {print} {"k":"v"} {"k":1}"#),
        ("{2}", "1", ""), ("{.a}", #"{"a":12"#, ""),
    ])
    func placeholdersAreFilledOrTheRecordFailsAlone(words: String, record: String, expected: String) async throws {
        let quoted = words.split(separator: " ").map { "'\($0)'" }.joined(separator: " ")
        let run = try await sh("printf '%s\\n' '\(record)' | pace -p 0 --fields -x echo \(quoted)")
        #expect((run.words, run.status) == (expected, expected.isEmpty ? 123 : 0))
    }

    @Test func aRecordWithAHoleTakesNoTurn() async throws {
        #expect(try await sh(#"printf 'a\nb c\nd\n' | pace -p 1h --fields -x echo {2}"#).words == "c")
    }

    @Test func neighbouringPlaceholdersRepeatTogether() async throws {
        let run = try await sh(#"printf 'a,b\n1,\n3,4\n' | pace 0 --csv --batch 9 -x printf '[%s]' {a} {b} - {a}"#)
        #expect(run.out == "[1][][3][4][-][1][3]")
    }

    @Test(arguments: [
        "--csv -x {a}", "--fields -x sh -c {1}", "--fields --batch 2 -x echo x{1}", "--fields -x echo {a:json}",
        "--fields -x echo {1:xml}", "--key-field a",
    ])
    func aFieldIsDataAndMustBeOne(options: String) {
        #expect(throws: Failure.self) { try invocation("0 " + options) }
    }

    @Test func withoutTheOptionsBracesStayAsTheyAre() async throws {
        #expect(try await sh(#"echo a | pace -p 0 -x echo {1} '\{}' '${}'"#).words == #"{1} \a $a"#)
    }

    @Test(arguments: [(",", "--field-separator ,"), (" ", "")])
    func quotesNeverMakeAnotherKey(separator: String, option: String) async throws {
        let run = try await sh(
            #"printf '1\#(separator)"eu"\n2\#(separator)eu\n' | pace -p 1h --drop --key-field 2 \#(option)"#)
        #expect(run == Outcome(out: "1\(separator)\"eu\"\n"))
    }

    @Test(arguments: [
        ("--tag -x echo {name}", "id,name,output\n8,Bo,Bo\n9,Cy,Cy\n", 123), ("-x echo {2}", "Bo\nCy\n", 123),
        ("--tag -x echo x", "id,name,output\n8,Bo,x\n9,Cy,x\n", 123),
        ("--key-field name", "id,name\n8,Bo,, \n9,Cy\n", 1),
        ("", "id,name\n7,Lee, Ann\n8,Bo,, \n9,Cy\n", 0),
    ])
    func aRowWithTextBeyondTheHeaderFailsAlone(options: String, output: String, status: Int32) async throws {
        let run = try await sh("printf 'id,name\\n7,Lee, Ann\\n8,Bo,, \\n9,Cy\\n' | pace 0 --csv " + options)
        #expect((run.out, run.status) == (output, status))
        #expect(run.err.hasPrefix("pace: record 1 failed: it has text beyond the header's 2 columns") == (status != 0))
    }

    @Test func aSpaceAfterEverySeparatorOfTheHeaderBelongsToTheSeparator() async throws {
        let run = try await sh(
            #"""
            printf 'id, name\n1, Lee\n2,Bo\n3,  Cy\n4, "a,b"\n' | pace 0 --csv --tag -x echo '<{name}>'
            printf 'id, name,x\n1, Lee\n' | pace 0 --csv -x echo '<{name}>'
            """#)
        #expect(
            run.lines == [
                "id, name, output", "1, Lee, <Lee>", "2,Bo, <Bo>", "3,  Cy, < Cy>", #"4, "a,b","<a,b>""#, "< Lee>",
            ])
    }

    @Test(arguments: ["url", "json"]) func aCellThatIsNotUTF8GoesToNoServer(form: String) async throws {
        let run = try await sh(#"printf 'name\nM\374ller\nLee\n' | pace 0 --csv -x echo {name:\#(form)}"#)
        #expect(run.lines.count == 1 && run.status == 123 && run.err.contains("iconv -f WINDOWS-1252 -t UTF-8"))
    }

    @Test(arguments: [
        ("\t=1", "\"'\t=1\""), ("\r@a", "\"'\r@a\""), ("\n+a", "\"'\n+a\""), (" =1", "' =1"), ("＝1", "'＝1"),
        ("\u{3000}－a", "'\u{3000}－a"), (" -5", " -5"), ("a;=1", "\"a;=1\""), ("a\t=1", "\"a\t=1\""),
    ])
    func noResultReachesASpreadsheetAsAFormula(result: String, cell: String) async throws {
        let run = try await sh("printf 'id\\n1\\n' | pace -q 0 --csv --tag -x printf %s '\(result)'")
        #expect(run == Outcome(out: "id,output\n1,\(cell)\n"))
    }

    @Test(arguments: ["--output", "--undelivered"], ["", #"\357\273\277"#])
    func anEmptyFileGetsTheHeaderHoweverItWasSaved(option: String, mark: String) async throws {
        let run = try await sh(
            #"printf '\#(mark)' > f; printf 'id\n1\n2\n' | pace 0 -n 1 --csv \#(option) f > out; tr -cd 'a-z0-9\n' < f"#
        )
        #expect(run == Outcome(out: option == "--output" ? "id\n1\n" : "id\n2\n"))
    }

    @Test func nothingIsSentIfTheUndeliveredFileHasOtherColumns() async throws {
        let run = try await sh(
            "printf 'id,name\\n1,a\\n' > in; echo x,y > u; pace 0 --csv --undelivered u in; echo $?; cat u")
        #expect(run.words == "1 x,y" && run.err.contains("in: its header differs from that in u"))
    }

    @Test func aStampKeepsATableSpaced() async throws {
        let run = try await sh("printf 'id, name\\n1, Lee\\n' | pace 0 -t x%Y --csv | sed 's/x[0-9]*/T/'")
        #expect(run == Outcome(out: "released, id, name\nT, 1, Lee\n"))
    }
}
