import Messages
import Platform
import Records

/// Finds the program of a command, and explains why it cannot be run.
struct ProgramSearch {
    let name: String
    let environment: [String]

    func find() throws(Failure) -> Program {
        do {
            return try Program(name: name, environment: environment)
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
        return Failure("\(name): \(cause)", status: .commandNotFound)
    }

    private func failureToRun(because error: SystemError) -> Failure {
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
