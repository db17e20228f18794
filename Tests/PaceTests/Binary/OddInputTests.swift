import Testing

/// Tables, logs and command lines as they really come, where a guess once gave a wrong result with status 0.
@Suite struct OddInputTests {
    @Test func allCarriageReturnsBeforeTheNewlineEndTheRow() async throws {
        let run = try await sh(#"printf 'id,price\r\r\n1,2.5\r\r\n' | pace 0 --csv --tag -x echo {price:url}"#)
        #expect(run == Outcome(out: "id,price,output\r\r\n1,2.5,2.5\r\r\n"))
    }

    @Test(needs("jq"), arguments: ["Report,,\\n,,\\n\\n", "Report,,\\nMarch,,\\n", ""])
    func aPaddedTitleIsNotTakenForTheHeader(title: String) async throws {
        let run = try await sh(
            """
            printf '\(title)id , name,n\\n1,a,2\\n' > t.csv
            pace 0 -k --csv t.csv --workers 1 -x jq -c --unbuffered '{seq, output: .row}'; pace 0 --csv --tag t.csv -x echo x
            """)
        #expect(run.lines == [#"{"id":"1","name":"a","n":"2"}"#, "id , name,n,output", "1,a,2,x"])
        #expect(run.err.contains("before the header") == !title.isEmpty)
    }

    @Test func aPaddedTableOfOneColumnKeepsItsRows() async throws {
        let run = try await sh(#"printf 'url,,\na,,\nb,,note\n' | pace 0 --csv --tag -x echo x"#)
        #expect(run == Outcome(out: "url,,,output\na,,,x\nb,,note,x\n"))
    }

    @Test(needs("jq")) func aNewlineEndsARecordAfterAProgressBar() async throws {
        let run = try await sh(
            #"""
            { seq 20000 | tr '\n' '\r'; printf 'a\nb\r\nc\rd\n'; } > log
            pace -p 0 log | cmp - log; pace 0 --json log | jq -r .record > out; wc -l < out; tail -n 5 out
            pace -p 0 -n 20001 --undelivered rest log > /dev/null; printf 'b\r\nc\rd\n' | cmp - rest
            """#)
        #expect((run.words, run.err) == ("20004 20000 a b c d", ""))
    }

    @Test(arguments: [
        ("2026-04-14T22:30:05.000+0200: a\n2026-04-14 22:30:06 b\n2026-04-14T20:30:07Z c\n", ""),
        ("2026-04-14 22:30:05 a\n2026-04-14T22:30:06.000+0200: b\n2026-04-14 22:30:07 c\n", ""),
        ("$GPGGA,085959.000,x\n$GPGGA,090000.000,x\n$GPGGA,090001.000,x\n", "--time-format %H%M%S"),
        ("$GPGGA,085957.000,x\n$GPGGA,085958.000,x\n$GPGGA,085959.000,x\n", " "),
        ("a,100098\na,100099\na,100100\n", " "),
    ])
    func theseTimesAreASecondApart(log: String, options: String) throws {
        let field = options.isEmpty ? "" : "--field-separator , --time-field 2 "
        #expect(try Rig("-p --replay " + field + options).play(log).milliseconds == [0, 1000, 2000])
    }

    @Test func sixDigitsThatGiveTwoWaitsAreRefused() throws {
        let rig = try Rig("-p --replay --field-separator , --time-field 2").play(
            "$GPGGA,085959.000,x\n$GPGGA,090000.000,x\n")
        #expect(rig.releases.isEmpty)
        #expect(rig.ending?.failure?.message.hasSuffix("--time-format '%s' or --time-format '%H%M%S'") == true)
    }

    @Test(arguments: [(120, "cat log |"), (120, "< log"), (30000, "< log")])
    func aGivenFormatMayFirstComeLate(lines: Int, source: String) async throws {
        let run = try await sh(
            """
            { seq \(lines); echo '[16:36:03] start'; echo '[16:37:03] end'; } > log
            \(source) pace -p --replay --time-format '[%H:%M:%S' --dry-run > out; wc -l < out
            """)
        #expect((run.words, run.status) == ("\(lines + 2)", 0) && run.err.contains("would take 1m"))
    }

    @Test func aFileWithoutTheGivenFormatIsRefusedBeforeAnyRecord() async throws {
        let run = try await sh("seq 30000 > log; pace -p --replay --time-format '[%H:%M:%S' log")
        #expect((run.out, run.status) == ("", 1) && run.err.contains("found no time"))
    }

    @Test(needs("jq")) func severalFieldsAreOneKey() async throws {
        let run = try await sh(
            #"""
            printf '{"m":"%s","id":"%s"}\n' a 1 b 1 a 1 'a\t1' '' a '1\t' |
                pace -pq 1h --drop --key-field .m --key-field .id -x sh -c 'printf "%s\n" "$PACE_KEY"' -j 1 | sort
            pace --limit 9units/s --cost-field .a --cost-field .b; echo $?
            """#)
        #expect(Set(run.lines) == ["a\t1", "b\t1", "a\\t1\t", "a\t1\\t", "2"] && run.lines.count == 5)
    }

    @Test func aZoneThatIsMountedOverAnotherIsNotKnownByItsName() async throws {
        let run = try await sh(
            """
            mkdir -p zoneinfo/Etc zoneinfo/Asia; tee zoneinfo/Etc/UTC < /usr/share/zoneinfo/Asia/Tokyo > zoneinfo/Asia/Tokyo
            for name in Etc/UTC Asia/Tokyo; do
                ln -sf zoneinfo/$name link; echo a | TZ=$PWD/link pace -p --limit 1/d@local --share ${name#*/} --store store
                grep -rho 'calendar [0-9]* [0-9]* [^ ]*' store | cut -d ' ' -f 4; rm -r store
            done
            """)
        #expect(run.words == "a local a Asia/Tokyo")
    }
}
