import Commands
import Input
import Messages
import Pacing
import Reports
import Results
import Sharing
import Units
import Writing

/// What a command line asks for, once it has been checked.
package enum Invocation {
    /// Text to print, such as the help, after which there is nothing more to do.
    case reply(String)
    case stream(StreamSettings)
    case dryRun(DryRunSettings)
    /// Takes one turn under a shared name, for `pace wait` and `pace try`.
    case turn(ShareSettings, TurnSettings)
    /// Shows or resets the state of a shared name, for `pace ctl --share`.
    case survey(ShareSettings, resets: Bool, asJSON: Bool)
    /// Inspects or steers a job, for `pace ctl --state`.
    case job(state: String, JobCommand)
    case control(path: String, words: [String])
    case demo(Plan)

    package init(words: [String]) throws(Failure) {
        // Beside other words, "help" may be the name of a file.
        let arguments = try Arguments(parsing: words == ["help"] ? ["--help"] : words)
        do {
            self = try arguments.checked()
        } catch {
            guard error.status == .usage else { throw error }
            throw arguments.advice(on: error)
        }
    }
}

/// The settings of a stream, divided so that each module receives only its own part.
package struct StreamSettings {
    package var plan: Plan
    package var input: InputSettings
    package var output: OutputSettings
    package var command: CommandSettings?
    /// It is `nil` unless results are collected.
    package var results: ResultSettings?
    package var share: ShareSettings?
    package var state: String?
    package var reports: ReportSettings
    /// Whether the pace is so fast that a pipe of ordinary size would slow the output down.
    package var isFast: Bool
}

/// The settings of `pace wait` and `pace try`.
package struct TurnSettings {
    package var units: Int
    /// The longest time to wait for a turn. With zero, a turn is taken only if one is free now.
    package var timeout: Time?
    package var isVerbose: Bool
    package var isQuiet: Bool
    /// The command to run once the turn has come. It is empty without -x.
    package var commandWords: [String]
}
