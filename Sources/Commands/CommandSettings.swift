package struct CommandSettings {
    package var template: CommandTemplate
    /// Every `NAME=value` that commands get.
    package var environment: [String]
    package var timeout: Duration?
    package var judge = Judge()
    /// Whether each gets descriptor 3, for the response that it has had.
    package var takesResponses = false
    package var runsOneAtATime = true
    /// Whether each gets a process group, so that it can be ended with its children, and Ctrl-C spares it.
    package var hasOwnGroup = false

    package init(_ template: CommandTemplate, environment: [String]) {
        self.template = template
        self.environment = environment
    }
}
