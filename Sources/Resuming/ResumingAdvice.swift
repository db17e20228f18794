import Messages
import Platform

/// Tells the user where a job goes on, or why it cannot and what to do.
package struct ResumingAdvice {
    private static let sameCommand = "the same command goes on from there"
    private static let forNewData = "add -f, which skips nothing"

    private let path: String
    private let operands: [String]
    /// Whether all the input comes from pipes, or from other things that cannot be read again.
    let readsPipes: Bool
    /// The options that give this run's records their ids, if any do.
    private let idOptions: String?

    init(forState path: String, input: JobInput) {
        self.path = path
        operands = input.operands
        idOptions = input.ids?.spelled
        readsPipes =
            input.kind != .ticks && operands.allSatisfy { (try? FileStatus(operand: $0).kind) ?? .regular != .regular }
    }

    func failure(toRun kind: JobProgress.Kind, after earlier: JobProgress.Kind) -> Failure {
        let option = [earlier, kind].contains(.ticks) ? "--tick" : "--follow"
        let side = earlier == .ticks || kind == .stream ? "with" : "without"
        return Failure("--state: \(path) belongs to a job \(side) \(option); run it that way, or name another file")
    }

    func failure(toRunAfterIDs options: String) -> Failure {
        Failure("--state: \(path) belongs to a job with \(options); run it that way, or name another file")
    }

    var failureToAddIDsAfterFollowing: Failure {
        Failure(
            "--state: \(path) belongs to a job with --follow and without --id, and the ids of its records cannot be "
                + "learnt afterwards; leave out --id, or name another file")
    }

    /// Says where the job resumes, unless it starts afresh.
    package func place(after earlier: JobProgress) -> String? {
        guard earlier.kind != .stream || !earlier.hasIDs else {
            return earlier.doneCount > 0
                ? "\(path): resuming, with \(earlier.doneCount.counting("id")) already done" : nil
        }
        guard earlier.reached > 0 else { return nil }
        let first = earlier.owed.first ?? earlier.reached + 1
        return "\(path): resuming at record \(first), with \(earlier.doneCount) already done"
    }

    /// Keeps a rehearsal, as with `echo` before the command, from making the real run do nothing in silence.
    func changeOfProgram(after earlier: JobProgress) -> String? {
        guard let program = earlier.program, earlier.doneCount > 0 else { return nil }
        return
            "--state: skipping \(earlier.doneCount.counting("record")) that another program, \(program.quoted), has done; "
            + "if that was a rehearsal, remove \(path), and rehearse with --dry-run instead"
    }

    /// The failure for a stream that differs from the one that the earlier runs have read.
    /// - Parameter suspects: The records among which the difference lies.
    package func mismatch(among suspects: Range<Int>, with earlier: JobProgress) -> Failure {
        let misplaced = earlier.leftOut.filter(operands.dropLast().contains).joined(separator: " ")
        let changeOver =
            idOptions == nil
            ? "if the list changes from run to run, give the old input once more with --id, and any input after that"
            : "--id can take a job over only from its old input, so nothing has changed"
        let sameInput =
            "give the same input; \(changeOver); otherwise \(Self.startingAfresh(without: path, output: earlier.results.file?.name))"
        let way =
            if !misplaced.isEmpty {
                "an earlier run left out \(misplaced), so put \(misplaced) at the end of the command line"
            } else if earlier.isFromPipe, readsPipes {
                "if the pipe repeats its data, \(sameInput); only if the pipe brings new data, \(Self.forNewData)"
            } else if !earlier.setAside.ranges(in: suspects).isEmpty {
                "correct a record that was set aside in the file of --undelivered, and here \(sameInput)"
            } else if !earlier.owed.isEmpty {
                "a record that is not done may be corrected in a regular file, but not removed; \(sameInput)"
            } else {
                sameInput
            }
        let place =
            switch suspects.count {
            case 0: "before record \(suspects.lowerBound)"
            case 1: "in record \(suspects.lowerBound)"
            default: "between records \(suspects.lowerBound) and \(suspects.upperBound - 1)"
            }
        return Failure("--state: the input differs from the one recorded in \(path), \(place); \(way)")
    }

    /// The advice to remove a state, with what follows from that.
    /// - Parameter output: The file of --output, if the state is known to have one.
    static func startingAfresh(without path: String, output: String? = nil) -> String {
        let file = output.map { "\($0), the file of --output," } ?? "any file of --output"
        return "remove \(path) to start afresh, which sends every record again; "
            + "move \(file) away first, or it gets its results twice"
    }

    /// How a later run gets the records that this run has left.
    /// - Parameter areKept: Whether those from a pipe lie beside the state.
    func wayOn(for kind: JobProgress.Kind, areKept: Bool) -> String {
        if kind == .stream, idOptions != nil { return "a later run sends each record whose id is not done" }
        guard kind == .stream, readsPipes, areKept else { return Self.sameCommand }
        return "if the pipe repeats its data, \(Self.sameCommand); only if it brings new data, \(Self.forNewData)"
    }
}
