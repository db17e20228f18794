import Testing

@Suite struct StampTests {
    @Test(arguments: [
        ("", "2026-12-25T11:18:51.623+01:00 b"), ("-t utc", "2026-12-25T10:18:51.623Z b"),
        ("-t epoch", "1798193931.623456 b"), ("-t elapsed", "1.500000 b"), ("-t delta", "1.000000 b"),
        ("-t elapsed --timestamp-at arrival", "0.500000 b"), ("-t delta --timestamp-at both", "0.000000 1.000000 b"),
        ("-t %H:%.S", "<%H:%S.>623456 b"), ("-t %.s|%.T", "<%s.>623456<|%T.>623456 b"),
        ("-t %N,%3N", "623456789<,>623 b"), ("-t %%N%T", "<%%N%T> b"),
        ("-t %R%:z", "<%R>+01:00 b"), ("-t %-d%09Y%%:z%", "<%-d>0000<%0Y><%%:z%> b"),
    ])
    func styles(options: String, second: String) throws {
        let rig = try Rig("1s " + options)
        rig.put("a\nb\n", at: ms(500))
        rig.scheduler.run()
        #expect(rig.releases.last?.text == second)
    }

    @Test func recordsThatGoTogetherAreNoTimeApart() throws {
        let rig = try Rig("0 -t delta")
        rig.put("a\nb\nc\n", at: s(2))
        rig.scheduler.run()
        #expect(rig.output.text == "2.000000 a\n0.000000 b\n0.000000 c\n")
    }

    @Test(arguments: [(7, "2027-01-01"), (431, "2028-02-29"), (432, "2028-03-01"), (26729, "2100-03-01")])
    func theCalendar(days: Int, date: String) throws {
        let rig = try Rig("0 -t utc")
        rig.put("a\n", at: s(days * 86400))
        rig.scheduler.run(until: s(1 << 40))
        #expect(rig.output.text.hasPrefix(date + "T10:18:50"))
    }
}
