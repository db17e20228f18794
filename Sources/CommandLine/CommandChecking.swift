import Commands
import Messages
import Records
import Sharing
import Units

/// The checks of the command that follows -x.
extension Arguments {
    func checkedWords() throws(Failure) -> [String] {
        let words = commandWords.first == "--" ? Array(commandWords.dropFirst()) : commandWords
        guard let name = words.first, !name.isEmpty, !name.hasPrefix("-") else {
            throw .usage(
                "--exec needs a command, and takes all the words after it; put pace's own options before --exec")
        }
        return words
    }

    mutating func checkedCommand() throws(Failure) -> CommandSettings {
        let words = try checkedWords()
        if !has(.jobs), !has(.lockstep) || hasKeys {
            commandRules.count = commandRules.sharedCount ?? 1
        }
        let template = try CommandTemplate(words: words, syntax: placeholderSyntax, isBatched: plan.batch != nil)
        if has(.replace), !template.uses(placeholder) {
            throw .usage("--replace: \(placeholder.quoted) is nowhere in the command of --exec")
        }
        if has(.state), !has(.grace) { commandRules.grace = .seconds(10) }
        if template.hasPlaceholder { plan.labels.isEmpty = { $0.allSatisfy(\.isBlank) } }
        var command = CommandSettings(template, environment: ShareSettings.scrubbedEnvironment)
        command.timeout = timeout
        command.takesSharedSlots = has(.sharedJobs)
        command.judge = judge
        command.judge.collectsResults = checkedResults() != nil
        if let workerCount {
            try setUpWorkers(workerCount, running: words, in: &command)
        } else {
            try setUpProcesses(running: words, in: &command)
        }
        if has(.lockstep) { try setUpRests() }
        plan.commands = commandRules
        return command
    }

    /// A rest between commands means that each key runs one command at a time.
    private mutating func setUpRests() throws(Failure) {
        if commandRules.count > 1, !hasKeys {
            let option = [OptionName.jobs, .workers].first(where: has) ?? .jobs
            throw .usage(
                "--lockstep runs one command at a time for each key, so --\(option) above 1 needs --key or --key-field")
        }
        guard commandRules.countPerKey ?? 1 == 1 else {
            throw .usage("--lockstep runs one command at a time for each key; leave out --jobs-per-key")
        }
        (commandRules.restsAfterAttempts, commandRules.countPerKey) = (true, 1)
    }

    private func setUpProcesses(running words: [String], in command: inout CommandSettings) throws(Failure) {
        let curl = CurlOptions(words)
        if commandRules.backsOff, curl?.mayPassHeadersOn == false, !judge.knowsThrottlingByExitCode {
            let option = [OptionName.backoff, .adapt, .backoffOn].first(where: has) ?? .backoff
            throw .usage("--\(option) cannot see the server's answers; add -D /dev/fd/3 to the arguments of curl")
        }
        command.runsOneAtATime = commandRules.count == 1
        command.judge.hintAtSilentFailure = Hints(for: self).atSilentFailure
        command.judge.followsRedirects = curl?.followsRedirects == true
        command.takesResponses = commandRules.backsOff
        command.judge.expectsResponsePerRecord = plan.batch != nil && command.template.hasPlaceholder
        command.hasOwnGroup = timeout != nil || commandRules.grace > .zero
    }

    private mutating func setUpWorkers(_ count: Int, running words: [String], in command: inout CommandSettings)
        throws(Failure)
    {
        guard !words.contains("{}") else {
            throw .usage("--workers sends each record to standard input as a line of JSON; leave {} out of the command")
        }
        if !has(.jobs) { commandRules.count = max(commandRules.count, count) }
        guard commandRules.count >= count else {
            throw .usage(
                "--jobs \(commandRules.count) would leave some of --workers \(count) idle; "
                    + "give at least \(count), or leave --jobs out")
        }
        commandRules.backsOff = true
        commandRules.hasWorkers = true
        command.workers = WorkerSettings(
            count: count, openRequests: commandRules.count, longestAnswer: input.longestRecord,
            grace: has(.grace) ? commandRules.grace : nil, isBatched: plan.batch != nil)
        // Ctrl-C must not reach a worker that is to be given time for finishing its work.
        command.hasOwnGroup = timeout != nil || commandRules.grace > .zero || !has(.grace)
    }
}
