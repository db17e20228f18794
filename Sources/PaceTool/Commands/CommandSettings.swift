struct CommandSettings {
    var words: [String] = []
    var placeholder = "{}"
    var template: CommandTemplate?
    var jobs = 1
    var halts = false
    var retries = 0
    var retryDelay = Duration.seconds(1)
    var timeout: Duration?
}
