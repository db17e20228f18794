import Commands
import Input
import Messages
import Platform
import Records
import Results
import Sharing
import Timing

/// The checks that apply only to a stream, and not to a subcommand.
extension Arguments {
    mutating func checkedStream() throws(Failure) -> StreamSettings {
        try checkInput()
        try checkWaiting()
        output.isLockstep = has(.lockstep) && !has(.exec)
        if output.isLockstep, has(.output) {
            throw .usage("--output and --lockstep cannot be used together without -x, because a file has no reader")
        }
        let command = has(.exec) ? try checkedCommand() : nil
        let idFields = try fields(of: .id)
        try checkTable(for: checkLabels() + idFields + (command?.template.fields ?? []))
        try checkIDs(in: idFields)
        let share = try checkedShare()
        let results = checkedResults()
        let omitsDefaultStamp = has(.null) || has(.recordSize) || has(.csv) || command != nil && results != nil
        if omitsDefaultStamp, !has(.timestamp), !has(.timestampAt) {
            output.stamp = nil
        }
        try checkMarks()
        input.isStamped = output.stamp != nil && !output.isJSON && command == nil
        input.isPacedByBytes = plan.rules.pace?.quota.measure == .bytes
        let hints = Hints(for: self)
        reports.hints = hints.atStart
        reports.notice = hints.noticeAtStart
        plan.hintAtDrop = hints.atDrop
        plan.labels.firstLook.advice = UnfilledBraces(in: self)?.advice
        let areQuotasFast = plan.quotas.allSatisfy { quota in
            let fastPerSecond = quota.measure == .bytes ? 1e7 : 1e5
            return Double(quota.count) >= quota.period.seconds * fastPerSecond
        }
        let isFast = command == nil && share == nil && areQuotasFast && plan.rules.ramp == nil
        input.isBrisk = isFast || plan.copiesBytes || [.dropOldest, .dropNewest].contains(plan.capacity.overflow)
        if command != nil { input.keeping = .beforeRelease }
        if isFast, plan.capacity.overflow == .block { input.keeping = .afterShortWait }
        if isFast, !plan.copiesBytes, case .rate = plan.rules.pace { plan.readAhead = input.readSize }
        return StreamSettings(
            plan: plan, input: input, output: output, command: command, results: results, share: share, state: state,
            reports: reports,
            isFast: isFast && plan.debounce == nil && !isReplay)
    }

    func checkedResults() -> ResultSettings? {
        guard [OptionName.keepOrder, .tag, .output].contains(where: has) else { return nil }
        var results = results
        results.delimiter = output.isJSON ? [.newline] : input.syntax.delimiter
        results.table = input.table
        results.bufferSize = plan.capacity.bytes
        return results
    }

    private mutating func checkedShare() throws(Failure) -> ShareSettings? {
        guard let sharedName else { return nil }
        guard !plan.quotas.isEmpty || has(.sharedJobs) else {
            throw .usage("--share has nothing to share with only --debounce or --replay; add a pace or a --limit")
        }
        plan.sharedName = sharedName
        let (lane, overall) = plan.dividedRules
        return try ShareSettings(
            name: sharedName, store: store, rules: plan.hasKeys ? overall : lane,
            keyRules: plan.hasKeys ? lane : Rules(), slotCount: commandRules.sharedCount)
    }

    private mutating func checkMarks() throws(Failure) {
        guard has(.markDrops) else { return }
        if !output.isJSON, let other = [OptionName.exec, .csv, .null, .recordSize].first(where: has) {
            throw .usage(
                "--mark-drops would spoil the output of --\(other); add --json, which reports drops as dropped_before")
        }
        plan.dropMarks = output.isJSON ? .notes : .lines
        output.showsNotes = output.isJSON
    }

    private mutating func checkInput() throws(Failure) {
        if has(.tick), let file = operands.first { throw .usage("--tick reads no input; leave out \(file.quoted)") }
        try refuseMisplacedValues()
        plan.isMadeOnDemand = input.isTicking
        if !operands.isEmpty { input.operands = operands }
        input.ownFiles.replaced = [state, reports.statisticsFile].compactMap { $0 }
        input.ownFiles.appended = [results.file, reports.undelivered].compactMap { $0 }
        if case .sized(let size) = input.boundary, size > input.longestRecord {
            throw .usage(
                "--record-size is more than --max-record (\(input.longestRecord.spelledAsSize)); raise that too")
        }
    }

    /// Refuses an operand that names no file, and is a number or a rate that was meant for an option.
    private func refuseMisplacedValues() throws(Failure) {
        for word in operands where (try? FileStatus(path: word)) == nil {
            let isPace = (try? Pace(parsing: word)) != nil
            if let count = numberAfterProgress, word == count || paceWord == count && isPace {
                throw .usage(Corrections.adviceOnJobs(count))
            }
            if word.contains("/"), isPace {
                throw .usage(
                    "\(word.quoted) is not a file, and there can be only one pace; to keep to both, write --limit \(word)"
                )
            }
        }
    }

    private mutating func checkWaiting() throws(Failure) {
        plan.debounce?.longestWait = longestDebounce
        if has(.debounce), plan.batch == nil, let other = [OptionName.unique, .buffer].first(where: has) {
            throw .usage(
                "--debounce keeps only the latest record, so --\(other) has no effect; add --batch to collect them all")
        }
        if let batch = plan.batch {
            if !has(.buffer), !has(.drop) {
                plan.capacity.records = max(plan.capacity.records, min(batch.records, batch.bytes))
            }
            if !has(.bufferBytes), has(.batchBytes) { plan.capacity.bytes = max(plan.capacity.bytes, batch.bytes) }
        }
        if let wait = plan.batchWait, let age = plan.maxAge, age <= wait {
            throw .usage("--max-age would drop records that wait for their batch; make it longer than --batch-wait")
        }
        // A full buffer ends the wait for a batch, and a buffer without room is always full.
        if plan.capacity.records == 0 { plan.batchWait = nil }
        // Unless --buffer is given, four features lift the limit on the number of waiting records. With keys, one key
        // with a full buffer would stop the reading for all keys. With --pass, a full buffer would keep out the records
        // that should pass. With --debounce, input that is left unread would be mistaken for a quiet period. And what
        // is left in a followed pipe dies with pace, whereas the state keeps what has been read.
        let keepsPipe = input.follows && has(.state) && input.hasPipe
        let wouldBlockOtherRecords = (hasKeys || has(.pass) || keepsPipe) && plan.capacity.overflow == .block
        if !has(.buffer), has(.debounce) || wouldBlockOtherRecords {
            plan.capacity.records = .max
        }
    }

    /// Sets up how a record's key, time and cost are read, and which records pass. Returns the fields that are read.
    private mutating func checkLabels() throws(Failure) -> [Field] {
        let keyFields = try fields(of: .keyField)
        if let keyPattern {
            plan.labels.key = { record in keyPattern.capture(in: record.text).map(record.text.part) }
        } else if keyFields.count > 1 {
            plan.labels.key = CompoundKey(keyFields).value
        } else {
            plan.labels.key = keyFields.first?.value
        }
        plan.labels.firstLook.keyFields = keyFields
        plan.labels.firstLook.isFollowed = input.follows
        if !passPatterns.isEmpty {
            plan.labels.passes = { [passPatterns] text in passPatterns.contains { $0.matches(text) } }
        }
        replay.field = try fields(of: .timeField).first
        guard replay.field?.name != .file || has(.csv) else {
            throw .usage(
                "--time-field: \(Field.fileName) is the same for all records of a file, so it cannot time them")
        }
        plan.replay = isReplay ? replay : nil
        let costFields = try fields(of: .costField)
        guard costFields.count < 2 else {
            throw .usage(
                "--cost-field: a record has only one cost, so choose between \(costFields[0]) and \(costFields[1])")
        }
        plan.labels.cost = costFields.first
        if (keyFields + costFields).count(where: \.isPath) > 1 { plan.labels.jsonMemo = jsonMemo }
        return keyFields + [replay.field, plan.labels.cost].compactMap { $0 }
    }
}
