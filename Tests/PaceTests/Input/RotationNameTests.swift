import Testing

@testable import Input

@Suite struct RotationNameTests {
    func reading(_ name: String, of log: String = "app.log") -> RotationName? {
        RotationName.readings(of: name).first { $0.log == Array(log.utf8) }
    }

    @Test(arguments: [
        ["app.log.10", "app.log.2.gz", "app.log.1"], ["app.log-20260228", "app.log-20260301.zst"],
        ["app.2.log.gz", "app.1.log"], ["app-2026-02-28.log", "app-2026-03-01.log"],
        ["app.log.2.old", "app.log.1.old"], ["app.log1798602474", "app.log1798602475.gz"],
        ["app.log.2026w53-1798602474", "app.log.2026w53-1798602475"], ["app.log_2026-Dec-29", "app.log_2026-Dec-30"],
    ])
    func rotationsOfOneSchemeAreRankedOldestFirst(names: [String]) {
        let readings = names.compactMap { reading($0) }
        #expect(readings.count == names.count && Set(readings.map(\.scheme)).count == 1)
        #expect(zip(readings, readings.dropFirst()).allSatisfy { $0.rank < $1.rank && $0.scheme.isConventional })
    }

    @Test(arguments: [
        "app.log", "app.log.bak", "app2.log", "app-2x.log", "other.log.1", "app.log.older",
        "app.log1234567",
    ])
    func otherNamesAreNoRotations(name: String) {
        #expect(reading(name) == nil)
    }

    @Test(arguments: ["app-2.log", "app_8080.log"]) func aBareNumberInsideTheNameSuggestsNothing(name: String) {
        #expect(reading(name)?.scheme.isConventional == false)
    }

    @Test func aLogMayHaveNumbersInItsOwnName() {
        #expect(reading("app-7.1.log", of: "app-7.log")?.rank == -1)
    }

    @Test func aLongerNumberIsAnotherLog() {
        #expect(reading("web10", of: "web1") == nil)
    }
}
