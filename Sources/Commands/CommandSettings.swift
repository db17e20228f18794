package struct CommandSettings {
    package var template: CommandTemplate
    package var timeout: Duration?
    package var runsOneAtATime: Bool
    /// Every `NAME=value` that commands get.
    package var environment: [String]

    package init(_ template: CommandTemplate, timeout: Duration?, runsOneAtATime: Bool, environment: [String]) {
        self.template = template
        self.timeout = timeout
        self.runsOneAtATime = runsOneAtATime
        self.environment = environment
    }
}
