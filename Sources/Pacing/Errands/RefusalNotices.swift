import Messages
import Records
import Timing
import Units

/// Words what the user is told when a server refuses attempts.
struct RefusalNotices {
    private let noun: String
    /// Whether refusals have ever lowered the number of commands that run at once.
    private(set) var hasLoweredJobs = false

    init(hasWorkers: Bool) { noun = hasWorkers ? "request" : "command" }

    func notice(of imposed: Hold.Imposed, lasting length: Time, on key: [UInt8]?) -> String? {
        imposed.reason.map {
            "\($0); holding \(key.map { "the key \($0.excerpt)" } ?? "all commands") for \(length.rough)"
        }
    }

    /// Only the first lowering brings a notice, because the number goes on changing as pace tries higher ones.
    mutating func notice(ofJobs number: Int?, on key: [UInt8]?) -> String? {
        guard let number, !exchange(&hasLoweredJobs, with: true) else { return nil }
        let subject = key.map { " for the key \($0.excerpt)" } ?? ""
        return "running \(number.counting(noun)) at once\(subject), because the server refuses more; "
            + "pace will try a higher number now and then"
    }
}
