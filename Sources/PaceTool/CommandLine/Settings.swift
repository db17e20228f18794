import Flow
import Records
import Timing

/// What the program was asked to do.
enum Mode: String, CaseIterable {
    case stream
    case demo

    static let subcommands = allCases.filter { $0 != .stream }
}

/// A checked command line.
struct Settings {
    var mode = Mode.stream
    var rules = Rules()
    var count: Int?
    var lingers = false
    var capacity = Capacity(records: 1000, bytes: 64 << 20, overflow: .block)
    var maxAge: Duration?
    var input = InputSettings()
    var output = OutputSettings()
    var isQuiet = false

    /// Whether the pace lets through more than a pipe of ordinary size carries well.
    var isFast: Bool {
        let quotas = rules.limits + [rules.pace?.quota].compactMap { $0 }
        return quotas.allSatisfy { Double($0.count) >= $0.period.seconds * ($0.unit == .records ? 1e5 : 1e7) }
    }
}

struct InputSettings {
    var operands = ["-"]
    var longestRecord = 16 << 20
    /// Whether input is taken as fast as it comes. Otherwise large reads and pipes would only hide the backlog.
    var isBrisk = false
    /// How much may be in hand when the next read starts. A fast rate would lose time waiting for each read.
    var readAhead = 0

    var readSize: Int { isBrisk ? 256 << 10 : 64 << 10 }
}

struct OutputSettings {
    /// `nil` writes the records alone.
    var stamp: StampStyle? = .iso
    var stampedMoments = StampedMoments.release

    func makeFormat(calendar: any Calendar) -> any RecordFormat {
        stamp.map { StampedFormat($0, at: stampedMoments, calendar: calendar) } ?? PlainFormat()
    }
}
