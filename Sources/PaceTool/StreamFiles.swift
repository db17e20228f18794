import CommandLine
import Flow
import Input
import Messages
import Platform
import Records
import Resuming
import Writing

/// The files that the options of a stream name.
extension StreamSettings {
    /// Opens the state, if there is one, and checks that it belongs to the input.
    func openState(isReadOnly: Bool, clock: (any Scheduler)? = nil, on loop: EventLoop, console: any Messenger)
        throws(Failure) -> JobState?
    {
        guard let path = state else { return nil }
        // Opening a state tidies its hidden files, so no other option may name one.
        for (option, path) in filesToWrite { try refuseHiddenFile(of: option, at: path) }
        // The first check keeps an input from being read as a state file. The second is needed because a file that does
        // not exist yet has no identity to compare.
        try refuseClash(of: "--state", at: path)
        let state = try JobState(
            path: path, input: input.forState, isReadOnly: isReadOnly, on: clock ?? loop, console: console)
        try refuseClash(of: "--state", at: path)
        try state.check(input, on: loop)
        if command != nil { state.claimIdentity() }
        state.noteProgram(command?.template.name).map(console.notice)
        return state
    }

    /// What knows the records that are skipped, if any can be. Without a state, --id removes the repeats within this run.
    func doneRecords(in state: JobState?, console: any Messenger) throws(Failure) -> (any DoneRecords)? {
        guard state == nil, let ids = input.ids else { return state?.done }
        return try DoneByID.withoutState(ids, follows: input.follows, console: console)
    }

    func openUndelivered(on loop: EventLoop, console: any Messenger) throws(Failure) -> UndeliveredFile? {
        guard let path = reports.undelivered else { return nil }
        let file = try UndeliveredFile(path: path, table: input.table, on: loop, console: console)
        try refuseClash(of: "--undelivered", at: path)
        return file
    }

    /// Checks what can be known of the input before it is read, and has the rest checked as soon as its header is.
    mutating func checkInput(on loop: EventLoop) throws(Failure) {
        if let table = input.table, let path = reports.undelivered,
            let start = try? Descriptor.ofRegularFile(at: path)?.peek(TextBeginning.size, at: 0), !start.isEmptyText
        {
            table.expectedHeader = (
                start, Failure("its header differs from that in \(path); name another file for --undelivered")
            )
        }
        guard let replay = plan.replay else { return }
        try OrderCheck(of: input, for: replay, on: loop).check()
        plan.replay?.longestPreamble = input.longestPreamble(for: replay, on: loop)
    }

    var filesToWrite: [(option: String, path: String)] {
        let paths = [
            ("--undelivered", reports.undelivered), ("--stats-file", reports.statisticsFile), ("--state", state),
            ("--output", results?.file),
        ]
        return paths.compactMap { option, path in path.map { (option, $0) } }
    }

    private func refuseHiddenFile(of option: String, at path: String) throws(Failure) {
        guard let state, HiddenFiles(ofState: state).contains(path) else { return }
        throw Failure("\(option): \(path) is one of the hidden files of --state; name another file")
    }

    /// Refuses a file to be written that is also an input, the output, or another option's file.
    func refuseClash(of option: String, at path: String) throws(Failure) {
        guard let status = try? FileStatus(path: path), [.regular, .pipe].contains(status.kind) else { return }
        let roles =
            (input.isTicking ? [] : input.operands).map { ($0, "an input") }
            + filesToWrite.filter { $0.option != option }.map { ($0.path, "the file of \($0.option)") }
        let role = roles.first { (try? FileStatus(operand: $0.0).identity) == status.identity }?.1
        if let role = role ?? (status.isStandardOutput ? "the output" : nil) {
            throw Failure("\(option): \(path) is also \(role); name another file")
        }
    }
}
