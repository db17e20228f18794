import Flow
import Timing

/// What the program was asked to do.
enum Mode: String, CaseIterable {
    case stream
    case demo
    case wait
    case `try`
    case ctl

    static let subcommands = allCases.filter { $0 != .stream }
}

/// A checked command line.
struct Settings {
    var mode = Mode.stream
    var rules = Rules()
    var count: Int?
    var batch: Demand?
    var lingers = false
    var capacity = Capacity(records: 1000, bytes: 64 << 20, overflow: .block)
    var maxAge: Duration?
    var keys = KeySettings()
    var debounce: Debounce?
    var dropsDuplicates = false
    var replay = ReplaySettings()
    var input = InputSettings()
    var output = OutputSettings()
    var command = CommandSettings()
    var reports = ReportSettings()
    var share: ShareSettings?
    var isQuiet = false
    var isVerbose = false
    var control: ControlClient?

    /// Whether records leave in the order of the input.
    var keepsOrder: Bool { !keys.isOn }
    var isPacedByRulesAlone: Bool {
        command.template == nil && !keys.isOn && debounce == nil && !replay.isOn && share == nil
    }
    /// Where the jitter's randomness starts.
    var seed: UInt64 { rules.jitter == nil ? 0 : .random(in: 0 ... .max) }

    /// Whether the pace lets through more than a pipe of ordinary size carries well.
    var isFast: Bool {
        isPacedByRulesAlone
            && rules.quotas.allSatisfy { Double($0.count) >= $0.period.seconds * ($0.unit == .records ? 1e5 : 1e7) }
    }
}
