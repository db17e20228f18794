import Messages
import Pacing
import Timing

/// A command that `pace ctl` sends to a running pace. On the socket, the command is one line with the words that the
/// user typed. The answer is a line with an exit status, followed by text.
package enum ControlCommand: Equatable {
    case status(asJSON: Bool)
    case order(Order)
    /// Asks for what the status of a job takes from its run. No user types this command.
    case figures

    static let names = ["status", "set", "pause", "resume", "step", "flush", "stop", "jobs", "clear-holds"]
    package static let nameOfFigures = "figures"
    package static let longestLine = 256

    init(words: [String]) throws(Failure) {
        guard let name = words.first else { throw .usage("a command is needed: \(Self.names.listed())") }
        guard name != "reset" else { throw .usage("reset is for a shared name, as in: pace ctl --share NAME reset") }
        guard name != "failed" else {
            throw .usage("failed is for the state of a job, as in: pace ctl --state FILE failed")
        }
        _ = try Arguments.reading(name, for: nil) {
            try name.choice(of: "a command", among: Self.names.map { ($0, $0) })
        }
        let rest = Array(words.dropFirst())
        switch (name, rest) {
        case ("status", []): self = .status(asJSON: false)
        case ("status", ["--json"]): self = .status(asJSON: true)
        case ("pause", []): self = .order(.pause)
        case ("resume", []): self = .order(.resume)
        case ("step", []): self = .order(.step)
        case ("flush", []): self = .order(.flush)
        case ("stop", []): self = .order(.stop)
        case ("clear-holds", []): self = .order(.clearHolds)
        case ("jobs", []): throw .usage("jobs needs a number, as in: jobs 8")
        case ("jobs", _) where rest.count == 1 && rest != ["--json"]:
            self = .order(
                .jobs(
                    try Arguments.reading(rest[0], for: "jobs") {
                        try Int(count: rest[0], in: 1...CommandRules.mostJobs)
                    }))
        case ("set", []): throw .usage("set needs a pace, as in: set 100ms")
        case ("set", _) where !rest.contains("--json"):
            let text = rest.joined(separator: " ")
            self = .order(.set(try Arguments.reading(text, for: "set") { try Pace(parsing: text) }))
        default: throw .usage("\(name) does not take \(rest[rest.count - 1].quoted); leave it out")
        }
    }

    package init(line: some Collection<UInt8>) throws(Failure) {
        let words = String(decoding: line, as: UTF8.self).split(whereSeparator: \.isWhitespace).map(String.init)
        self = if words == [Self.nameOfFigures] { .figures } else { try Self(words: words) }
    }
}

/// A command of `pace ctl --state`.
package enum JobCommand: Equatable {
    case status(asJSON: Bool)
    case failed(asJSON: Bool)
    case clearHolds
    /// A command that only a run can obey.
    case order(words: [String])

    static let names = ControlCommand.names + ["failed"]

    init(words: [String]) throws(Failure) {
        guard let name = words.first, name != "--json" else {
            throw .usage("a command is needed: \(Self.names.listed())")
        }
        if name != "reset" {
            _ = try Arguments.reading(name, for: nil) {
                try name.choice(of: "a command", among: Self.names.map { ($0, $0) })
            }
        }
        guard name != "failed" else {
            if let extra = words.dropFirst().first(where: { $0 != "--json" }) {
                throw .usage("failed does not take \(extra.quoted); leave it out")
            }
            self = .failed(asJSON: words.count > 1)
            return
        }
        switch try ControlCommand(words: words) {
        case .status(let asJSON): self = .status(asJSON: asJSON)
        case .order(.clearHolds): self = .clearHolds
        case .order, .figures: self = .order(words: words)
        }
    }
}
