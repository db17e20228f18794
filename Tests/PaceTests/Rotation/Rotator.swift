/// A program that rotates its log, played on a `MemoryDisk`.
enum Rotator: CaseIterable {
    case logrotate, delayedCompression, oldDirectory, noCreate, copyTruncate, copyTruncateAndCompress, copyOnly
    case python, log4j, log4jByMonth, svlogd, pm2, kubelet, newNameEachDay
    /// No pace has ever heard of this one.
    case stranger

    var operands: [String] {
        switch self {
        case .svlogd: ["/log/current"]
        case .newNameEachDay: ["/log/app-*.log"]
        case .oldDirectory, .log4jByMonth, .stranger, .log4j, .pm2: ["/log/app.log", "/log/app*.log"]
        default: ["/log/app.log", "/log/app.log*", "/log/app*.log"]
        }
    }

    /// Whether a rotation can be recognised before one has been proven.
    var isConventional: Bool { ![.log4j, .stranger].contains(self) }

    /// The file that is written after so many rotations.
    func log(after count: Int) -> String {
        self == .svlogd ? "/log/current" : self == .newNameEachDay ? "/log/app-\(10 + count).log" : "/log/app.log"
    }

    /// The steps of the rotation with this number, between any two of which pace may look at the disk.
    func steps(ofRotation number: Int, on disk: MemoryDisk) -> [() -> Void] {
        let log = log(after: number - 1)
        let date = "2027-01-01_00-00-\(10 + number)"
        func shift(_ prefix: String) -> [() -> Void] {
            (1..<number).reversed().map { old in
                {
                    for suffix in ["", ".gz"] {
                        disk.rename("\(prefix)\(old)\(suffix)", to: "\(prefix)\(old + 1)\(suffix)")
                    }
                }
            }
        }
        func rename(to path: String) -> [() -> Void] { [{ disk.rename(log, to: path) }, { disk.create(log) }] }
        func copyAndTruncate(to path: String) -> [() -> Void] {
            [{ disk.copy(log, to: path) }, { disk.write([], to: log) }]
        }
        func compress(_ path: String, keepingTime: Bool = true) -> [() -> Void] {
            [{ disk.compress(path, to: path + ".gz", keepingTime: keepingTime) }, { disk.remove(path) }]
        }
        switch self {
        case .logrotate: return shift(log + ".") + rename(to: log + ".1")
        case .delayedCompression: return compress(log + ".1") + shift(log + ".") + rename(to: log + ".1")
        case .oldDirectory:
            return shift("/log/old/app.log.") + rename(to: "/log/old/app.log.1") + compress("/log/old/app.log.1")
        case .noCreate: return shift(log + ".") + rename(to: log + ".1").prefix(1) + compress(log + ".1")
        case .copyTruncate: return shift(log + ".") + copyAndTruncate(to: log + ".1")
        case .copyTruncateAndCompress: return shift(log + ".") + copyAndTruncate(to: log + ".1") + compress(log + ".1")
        case .copyOnly: return shift(log + ".") + copyAndTruncate(to: log + ".1").prefix(1)
        case .python:
            return shift(log + ".") + [
                { disk.compress(log, to: log + ".1.gz", keepingTime: false) }, { disk.remove(log) },
                { disk.create(log) },
            ]
        case .log4j:
            return rename(to: "/log/app-\(number).log") + compress("/log/app-\(number).log", keepingTime: false)
        case .log4jByMonth:
            let path = "/log/2027-0\(1 + number / 4)/app-0\(1 + number / 4)-15-2027-\(1 + number % 4).log"
            return rename(to: path) + compress(path, keepingTime: false)
        case .svlogd: return rename(to: "/log/@4000000069a381\(String(160 + number, radix: 16))0c1d2e3f.s")
        case .pm2: return copyAndTruncate(to: "/log/app__\(date).log")
        case .kubelet:
            let previous = "\(log).20270101-0000\(9 + number)"
            return [
                { disk.compress(previous, to: previous + ".tmp", keepingTime: false) },
                { disk.rename(previous + ".tmp", to: previous + ".gz") }, { disk.remove(previous) },
            ] + rename(to: "\(log).20270101-0000\(10 + number)")
        case .newNameEachDay: return compress(log)
        case .stranger:
            return rename(to: "/log/attic/app.take\(number).log") + compress("/log/attic/app.take\(number).log")
        }
    }
}
