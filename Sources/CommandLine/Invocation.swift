import Commands
import Input
import Messages
import Pacing
import Reports
import Sharing
import Writing

/// What a command line asks for, once it has been checked.
package enum Invocation {
    /// Text that answers it all by itself, such as the help.
    case reply(String)
    case stream(StreamSettings)
    /// `pace wait` and `pace try`.
    case turn(ShareSettings, TurnSettings)
    /// `pace ctl --share`.
    case survey(ShareSettings, resets: Bool, asJSON: Bool)
    case control(path: String, words: [String])
    case demo(Plan)

    package init(words: [String]) throws(Failure) {
        let arguments = try Arguments(parsing: words)
        do {
            self = try arguments.checked()
        } catch {
            throw error.status == .usage && !arguments.has("exec") ? arguments.advice(on: error, among: words) : error
        }
    }
}

/// A stream's settings, in one part for each who needs to know.
package struct StreamSettings {
    package var plan: Plan
    package var input: InputSettings
    package var output: OutputSettings
    package var command: CommandSettings?
    package var share: ShareSettings?
    package var state: String?
    package var reports: ReportSettings
    /// Whether the pace lets through more than a pipe of ordinary size carries well.
    package var isFast: Bool
}

package struct TurnSettings {
    package var units: Int
    /// Zero takes a turn only if it is free now.
    package var timeout: Duration?
    package var isVerbose: Bool
    package var isQuiet: Bool
}
