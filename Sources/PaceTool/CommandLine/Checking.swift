import Platform
import Timing

/// The step from arguments to settings: everything that depends on more than one word.
extension Arguments {
    consuming func checked() throws(Failure) -> Settings {
        try checkPairs()
        if settings.mode == .ctl {
            settings.control = try ControlClient(operands: operands, asJSON: has("json"))
            return settings
        }
        if settings.mode == .wait || settings.mode == .try {
            guard !operands.isEmpty else {
                throw .usage("a name and a pace are needed, as in: pace \(settings.mode) github 30/m")
            }
            sharedName = operands.removeFirst()
        }
        try takePace()
        try checkRules()
        if let sharedName { settings.share = try ShareSettings(name: sharedName, store: store, rules: settings.rules) }
        switch settings.mode {
        case .stream:
            try checkStream()
        case .demo:
            try refuseOperands()
            settings.lingers = true
        case .wait, .try, .ctl:
            try refuseOperands()
        }
        return settings
    }

    private func checkPairs() throws(Failure) {
        for option in given {
            if let other = option.excludes.first(where: has) {
                throw .usage("--\(option.name) and --\(other) cannot be used together; leave one out")
            }
            if settings.mode == .stream, !option.needs.isEmpty, !option.needs.contains(where: has) {
                throw .usage("--\(option.name) has no effect without \(option.needs.map { "--" + $0 }.listed())")
            }
        }
    }

    private mutating func takePace() throws(Failure) {
        guard settings.rules.pace == nil else { return }
        let isOptional = ["limit", "debounce", "replay"].contains(where: has)
        guard let word = operands.first else {
            if isOptional { return }
            if let sharedName, settings.mode != .stream {
                throw .usage(
                    "a pace is needed after the name \(sharedName.quoted), as in: pace \(settings.mode) github 30/m")
            }
            if settings.mode == .demo {
                settings.rules.pace = .interval(.seconds(1))
                return
            }
            throw .usage(
                "a pace is needed: an interval as in 'pace 1s', or a rate as in 'pace 30/m'; see 'pace --help'")
        }
        let isFile = { (try? FileStatus(path: word)) != nil || word == "-" }
        do {
            let pace = try Pace(parsing: word)
            if isOptional, settings.mode == .stream, word != "0",
                word.allSatisfy({ $0.isDigit || $0 == "." || $0 == "," })
            {
                return
            }
            settings.rules.pace = pace
            operands.removeFirst()
        } catch {
            if isOptional, error.isUnrecognized || isFile() { return }
            if error.isUnrecognized, isFile() || word.contains(".") && word.first?.isDigit == false {
                throw .usage("\(word.quoted) is not a pace; put one before the file, as in: pace 1s \(word)")
            }
            let subcommand =
                error.isUnrecognized
                ? word.nearest(among: Mode.subcommands.map(\.rawValue).filter { $0.first == word.first }) : nil
            let hint = subcommand.map { ", or begin with 'pace \($0)'" } ?? ""
            throw .usage("\(word.quoted) \(error.reason)\(hint)")
        }
    }

    private mutating func checkRules() throws(Failure) {
        if let burst {
            guard let pace = settings.rules.pace else {
                throw .usage(
                    "--burst loosens a pace, and there is none; it does nothing for --limit, --debounce or --replay")
            }
            let range = 1...1 << 40
            settings.rules.burst = try Self.reading(burst, for: "--burst") {
                pace.quota.unit == .bytes ? try Int(size: burst, in: range) : try Int(count: burst, in: range)
            }
        }
        if has("jitter"), settings.rules.pace == nil, !has("limit") {
            throw .usage(
                "--jitter lengthens the waits of a pace or a --limit, not those of --debounce or --replay; add a pace, if only 0"
            )
        }
        if case .shareOfWait = settings.rules.jitter, settings.rules.pace == .interval(.zero), !has("limit") {
            throw .usage(
                "--jitter is a share of the wait, and a pace of 0 has none; give a duration, as in --jitter 200ms")
        }
    }

    private mutating func checkStream() throws(Failure) {
        if has("tick"), let file = operands.first { throw .usage("--tick reads no input; leave out \(file.quoted)") }
        if !operands.isEmpty { settings.input.operands = operands }
        if has("null") || has("record-size"), !has("timestamp"), !has("timestamp-at") { settings.output.stamp = nil }
        if case .sized(let size) = settings.input.boundary, size > settings.input.longestRecord {
            throw .usage(
                "--record-size is more than --max-record (\(settings.input.longestRecord.spelledAsSize)); raise that too"
            )
        }
        if let batch = settings.batch {
            if !has("buffer") {
                settings.capacity.records = max(settings.capacity.records, min(batch.records, batch.bytes))
            }
            if !has("buffer-bytes"), has("batch-bytes") {
                settings.capacity.bytes = max(settings.capacity.bytes, batch.bytes)
            }
        }
        if settings.keys.isOn, !has("buffer"), settings.capacity.overflow == .block { settings.capacity.records = .max }
        settings.debounce?.longestWait = longestDebounce
        if has("share"), settings.rules.pace == nil, !has("limit") {
            throw .usage("--share has nothing to share with only --debounce or --replay; add a pace or a --limit")
        }
        if has("exec") { try checkCommand() }
        settings.input.isBrisk = settings.isFast || [.dropOldest, .dropNewest].contains(settings.capacity.overflow)
        if settings.isFast, case .rate = settings.rules.pace { settings.input.readAhead = settings.input.readSize }
    }

    private mutating func checkCommand() throws(Failure) {
        let command = settings.command
        let words = command.words.first == "--" ? Array(command.words.dropFirst()) : command.words
        guard let name = words.first, !name.isEmpty, !name.hasPrefix("-") else {
            throw .usage(
                "--exec needs a command, and takes the rest of the line as that; put pace's own options before it")
        }
        let template = try CommandTemplate(
            words: words, placeholder: command.placeholder, isBatched: settings.batch != nil)
        if has("replace"), !template.hasPlaceholder {
            throw .usage("--replace: \(command.placeholder.quoted) is nowhere in the command of --exec")
        }
        settings.command.template = template
    }

    private func refuseOperands() throws(Failure) {
        if let extra = operands.first {
            throw .usage("'pace \(settings.mode)' reads no input; leave out \(extra.quoted)")
        }
    }
}
