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
    package var takesSharedSlots = false
    /// Whether each command gets its own process group. pace can then end the command together with its children, and
    /// Ctrl-C at the terminal does not reach the command directly.
    package var hasOwnGroup = false

    package init(_ template: CommandTemplate, environment: [String]) {
        self.template = template
        // Under another pace, a record from standard input must not seem to come from the file of that other run.
        self.environment = environment.filter { !$0.hasPrefix("PACE_FILE=") }
    }

    var search: ProgramSearch { ProgramSearch(name: template.name, environment: environment) }
}
