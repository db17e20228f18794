import Messages
import Platform
import Records
import Units

package struct CommandSettings {
    package var template: CommandTemplate
    /// Every `NAME=value` that commands get.
    package var environment: [String]
    /// The workers that take the records. Without workers, each attempt is a process of its own.
    package var workers: WorkerSettings?
    package var timeout: Time?
    package var judge = Judge()
    /// Whether each command gets a descriptor 3, to which it can write the HTTP responses that it receives.
    package var takesResponses = false
    package var runsOneAtATime = true
    /// Whether each command gets its own process group. pace can then end the command together with its children, and
    /// Ctrl-C at the terminal does not reach the command directly.
    package var hasOwnGroup = false

    package init(_ template: CommandTemplate, environment: [String]) {
        self.template = template
        // Under another pace, a record from standard input must not seem to come from the file of that other run.
        self.environment = environment.filter { !$0.hasPrefix("PACE_FILE=") }
    }

    func findProgram() throws(Failure) -> Program {
        do {
            return try Program(name: template.name, environment: environment)
        } catch {
            throw failureToRun(because: error)
        }
    }

    /// Explains why a program that pace did find could not be started.
    func failure(toStart program: Program, because error: SystemError) -> Failure {
        guard error == .notFound else { return failureToRun(because: error) }
        let cause =
            switch program.interpreter {
            case let name? where name.utf8.last == .carriageReturn:
                "its first line ends in CRLF, so there is no interpreter \(name.quoted); convert it with dos2unix"
            case let name?: "its interpreter \(name.quoted) is missing; correct the script's #! line"
            case nil: "the file was removed, or its loader is missing because it was built for another system"
            }
        return Failure("\(template.name): \(cause)", status: .commandNotFound)
    }

    private func failureToRun(because error: SystemError) -> Failure {
        let name = template.name
        switch error {
        case .notFound:
            let hint =
                name.contains(" ")
                ? "; pace uses no shell, so do not quote the command and its arguments as one word" : ""
            return Failure("\(name): command not found\(hint)", status: .commandNotFound)
        case .notAProgram:
            return Failure("\(name): \(error); a script needs a first line like #!/bin/sh", status: .commandNotRunnable)
        default:
            return Failure("\(name): \(error)", status: .commandNotRunnable)
        }
    }
}
