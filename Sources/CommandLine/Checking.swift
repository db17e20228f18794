import Messages
import Platform
import Records
import Sharing
import Timing

/// Turns parsed arguments into an invocation, and makes every check that involves more than one word of the command
/// line.
extension Arguments {
    consuming func checked() throws(Failure) -> Invocation {
        if let reply { return .reply(reply) }
        if has(.rateLimit) { try checkByteCopy() }
        try checkPairs()
        switch mode {
        case .stream:
            try takeRules()
            let settings = try checkedStream()
            guard has(.dryRun) else { return .stream(settings) }
            return .dryRun(DryRunSettings(settings, hasOwnStamps: has(.plain) || has(.timestamp)))
        case .demo:
            try takeRules()
            try refuseOperands()
            plan.lingers = true
            return .demo(plan)
        case .wait, .try:
            return try checkedTurn()
        case .ctl:
            return try checkedControl()
        }
    }

    private mutating func takeRules() throws(Failure) {
        if has(.at) { try movingPace.setTimetable(in: &plan, firstOperand: operands.first) }
        try takePace()
        if has(.ramp) { try movingPace.setRamp(in: &plan) }
        try checkVariedPace()
        try checkRules()
        if has(.jitter) { plan.seed = .random(in: 0 ... .max) }
    }

    /// Refuses the options that vary a pace, unless there is a pace to vary.
    private func checkVariedPace() throws(Failure) {
        let hasPace = plan.rules.rate(at: .zero) != nil
        if has(.adapt), !hasPace {
            throw .usage("--adapt starts at the pace and never exceeds it; give a pace other than 0, such as 100/s")
        }
        if plan.rules.jitter == .poisson, !hasPace {
            throw .usage("--jitter poisson makes random gaps whose mean is the pace; give a pace other than 0")
        }
        if plan.rules.jitter == .poisson, has(.share) {
            throw .usage("--jitter poisson and --share cannot be used together, because a store allows no short gaps")
        }
    }

    private func checkPairs() throws(Failure) {
        for option in given {
            if let other = option.excludes.first(where: has) {
                throw .usage("--\(option.name) and --\(other) cannot be used together; leave one out")
            }
            if mode == .stream, let missing = option.needs.first(where: { !$0.contains(where: has) }) {
                throw .usage("--\(option.name) has no effect without \(missing.map { "--\($0)" }.listed())")
            }
        }
    }

    /// Takes the pace from the first operand, unless an option has already set the pace.
    private mutating func takePace() throws(Failure) {
        guard plan.rules.pace == nil else { return }
        let isPaceOptional = [OptionName.limit, .keyLimit, .debounce, .replay, .sharedJobs].contains(where: has)
        guard let word = operands.first else {
            if isPaceOptional { return }
            if let sharedName, mode != .stream {
                throw .usage(
                    "a pace is needed after the name \(sharedName.quoted), as in: pace \(mode) github 30/m")
            }
            if mode == .demo {
                plan.rules.pace = .interval(.seconds(1))
                return
            }
            let way = has(.exec) ? "; \(Corrections.paceForCommands(reading: nil))" : "; see 'pace --help'"
            throw .usage("a pace is needed: an interval as in 'pace 1s', or a rate as in 'pace 30/m'\(way)")
        }
        let isFile = { (try? FileStatus(path: word)) != nil || word == "-" }
        do {
            let pace = try Pace(parsing: word)
            // When a stream needs no pace, a bare number other than 0 is the name of a file.
            if isPaceOptional, mode == .stream, word != "0", word.isBareNumber { return }
            plan.rules.pace = pace
            paceWord = operands.removeFirst()
        } catch {
            if isPaceOptional, error.isUnrecognized || isFile() { return }
            let looksLikeFileName = word.contains(".") && word.first?.isDigit == false
            if error.isUnrecognized, isFile() || looksLikeFileName {
                let way = has(.exec) ? "; \(Corrections.paceForCommands(reading: word))" : ""
                throw .usage("\(word.quoted) is not a pace; put one before the file, as in: pace 1s \(word)\(way)")
            }
            if let meant = Corrections.paceWithJitter(forRange: word) {
                throw .usage("\(word.quoted) is not a pace; for a random gap in that range, write: pace \(meant)")
            }
            let sameInitial = Mode.subcommands.map(\.rawValue).filter { $0.first == word.first }
            let subcommand = error.isUnrecognized ? word.nearest(among: sameInitial) : nil
            let hint = subcommand.map { ", or begin with 'pace \($0)'" } ?? ""
            throw .usage("\(word.quoted) \(error.reason)\(hint)")
        }
    }

    private mutating func checkRules() throws(Failure) {
        if let burst {
            guard let pace = plan.rules.pace else {
                throw .usage(
                    "--burst loosens a pace, and there is none; it does nothing for --limit, --debounce or --replay")
            }
            let range = 1...1 << 40
            plan.rules.burst = try Self.reading(burst, for: "--burst") {
                try Int(burst, pace.quota.measure, in: range)
            }
        }
        try checkCosts()
        if has(.jitter), plan.quotas.isEmpty {
            throw .usage(
                "--jitter lengthens the waits of a pace or a --limit, not those of --debounce or --replay; "
                    + "add a pace, if only 0")
        }
        if case .shareOfWait = plan.rules.jitter, plan.quotas == [Pace.interval(.zero).quota] {
            throw .usage(
                "--jitter is a share of the wait, and a pace of 0 has none; give a duration, as in --jitter 200ms")
        }
    }

    /// Refuses a cost without a rule in units, and a rule in units without a cost. Also notes the smallest limit in
    /// units, which no single cost may exceed.
    private mutating func checkCosts() throws(Failure) {
        let option = [OptionName.cost, .costField].first(where: has)
        let quotaInUnits = plan.quotas.first { $0.measure == .units }
        if let quotaInUnits, option == nil {
            let way = mode == .stream ? "--cost or --cost-field" : "--cost"
            throw .usage("\(quotaInUnits.spelled) needs to know what each turn costs; say so with \(way)")
        }
        if let option, quotaInUnits == nil {
            throw .usage("--\(option) has no effect without a pace, --rate or --limit in units, such as 30000units/m")
        }
        output.showsUnits = option != nil
        let limitsInUnits = (plan.rules.limits + plan.keyLimits).filter { $0.measure == .units }
        plan.labels.tightestLimit = limitsInUnits.min { $0.count < $1.count }
        if let limit = plan.labels.tightestLimit, let cost = plan.labels.fixedCost, cost > limit.count {
            let option = plan.keyLimits.contains(limit) ? "--key-limit" : "--limit"
            throw Failure(
                "--cost \(cost) is more than \(option) \(limit.spelled) ever allows",
                status: mode == .stream ? .usage : .failure)
        }
    }

    /// Checks the arguments of `pace wait` and `pace try`.
    private mutating func checkedTurn() throws(Failure) -> Invocation {
        guard !operands.isEmpty else { throw .usage("a name and a pace are needed, as in: pace \(mode) github 30/m") }
        let name = operands.removeFirst()
        sharedName = name
        try takeRules()
        if let quota = plan.quotas.first(where: { $0.measure == .bytes }) {
            throw .usage(
                "wait and try count turns or units, not bytes; "
                    + "write \(quota.spelled) in units, and give the size as --cost")
        }
        guard has(.exec) || !has(.sharedJobs) else {
            throw .usage("--shared-jobs needs -x, because a slot lasts only as long as a command that pace runs")
        }
        let share = try ShareSettings(name: name, store: store, rules: plan.rules, slotCount: commandRules.sharedCount)
        try refuseOperands()
        return .turn(
            share,
            TurnSettings(
                units: plan.labels.fixedCost ?? 0, timeout: mode == .try ? .zero : timeout, isVerbose: isVerbose,
                isQuiet: reports.isQuiet, commandWords: has(.exec) ? try checkedWords() : []))
    }

    /// Checks the arguments of `pace ctl`, which addresses a running pace, the state of a job or a shared name.
    private func checkedControl() throws(Failure) -> Invocation {
        if let state {
            if let other = [OptionName.share, .store].first(where: has) {
                throw .usage("ctl --state and --\(other) cannot be used together; leave one out")
            }
            return .job(state: state, try JobCommand(words: operands + (has(.json) ? ["--json"] : [])))
        }
        if let sharedName {
            guard operands == ["status"] || operands == ["reset"] && !has(.json) else {
                throw .usage("ctl --share takes status, status --json or reset, as in: pace ctl --share github status")
            }
            return .survey(
                try ShareSettings(name: sharedName, store: store, rules: Rules()), resets: operands == ["reset"],
                asJSON: has(.json))
        }
        guard !has(.store) else { throw .usage("--store has no effect without --share") }
        guard let path = operands.first else {
            throw .usage("a socket and a command are needed, as in: pace ctl PATH status")
        }
        // The command is parsed before it is sent, so that a mistake is reported even if no pace listens on the socket.
        let words = Array(operands.dropFirst()) + (has(.json) ? ["--json"] : [])
        _ = try ControlCommand(words: words)
        return .control(path: path, words: words)
    }

    private func refuseOperands() throws(Failure) {
        if let extra = operands.first {
            throw .usage("'pace \(mode)' reads no input; leave out \(extra.quoted)")
        }
    }
}
