import Testing

@testable import Rotation

@Suite struct RotationNameTests {
    @Test(arguments: [
        ["app.log.10", "app.log.2.gz", "app.log.1"], ["app.log-20260228", "app.log-20260301.zst"],
        ["app.2.log.gz", "app.1.log"], ["app-2026-02-28.log", "app-2026-03-01.log"],
        ["app.log.2.old", "app.log.1.old"], ["app.log1798602474", "app.log1798602475.gz"],
        ["app.log.2026w53-1798602474", "app.log.2026w53-1798602475"], ["app.log_2026-Dec-29", "app.log_2026-Dec-30"],
        ["app__2026-12-31_23-59-59.log", "app__2027-01-01_00-00-00.log"],
    ])
    func conventionalRotationsShareAPatternAndAreRankedOldestFirst(files: [String]) {
        let names = files.map { RotationName($0, of: "app.log") }
        #expect(Set(names.map(\.pattern)).count == 1 && names.allSatisfy { $0.form == .conventional })
        #expect(zip(names, names.dropFirst()).allSatisfy { $0.rank.lexicographicallyPrecedes($1.rank) })
        #expect(files.allSatisfy { RotationName.possibleLogs(of: $0).contains("app.log") })
    }

    @Test(arguments: [
        "app.log.bak", "app2.log", "app-2x.log", "other.log.1", "app.log.older", "app.log1234567", "app-2.log",
        "app_8080.log",
    ])
    func otherNamesSuggestNothing(file: String) {
        #expect(RotationName(file, of: "app.log").form == .unknown)
    }

    @Test(arguments: [
        ("@4000000069a381ff0c1d2e3f.s", "current", RotationName.Form.conventional), ("redis_6380", "redis", .possible),
        ("a.log.1.txt", "a.log", .possible), ("a.log.1.tmp", "a.log", .sidecar),
        ("a.log.1.gz.sha256", "a.log", .sidecar),
        ("web10", "web1", .unknown), ("app-7.1.log", "app-7.log", .conventional),
        ("tmp.log.1", "tmp.log", .conventional),
    ])
    func aNameHasItsForm(file: String, log: String, form: RotationName.Form) {
        #expect(RotationName(file, of: log).form == form)
    }

    @Test(arguments: [
        ("worker-1.log.1", "worker-1.log.#"), ("worker-2.log.1", "worker-#.log.1"),
        ("2027-01/worker-1-01-31-2027-4.log.gz", "#-#/worker-1-#-#-#-#.log"), ("worker-1/20270101.gz", "worker-1/##"),
    ])
    func onlyWhatTheRotatorHasAddedMayVary(file: String, pattern: String) {
        #expect(RotationName(file, of: "worker-1.log").pattern == pattern)
    }

    @Test(arguments: [
        ("day-29.log", "day-30.log", true), ("a-2026-12-31.log", "a-2027-01-01.log", true), ("a.1231", "a.0101", true),
        ("app_8080.log", "app_9090.log", false), ("web1.log", "web2.log", false), ("a-80.log", "a-81.log", false),
    ])
    func namesThatDifferOnlyInADateAreOneSeries(one: String, other: String, isSeries: Bool) {
        #expect((RotationName.withoutDates(one) == RotationName.withoutDates(other)) == isSeries)
    }
}
