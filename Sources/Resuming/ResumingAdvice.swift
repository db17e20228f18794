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

    init(forState path: String, operands: [String], kind: Progress.Kind) {
        self.path = path
        self.operands = operands
        readsPipes =
            kind != .ticks && operands.allSatisfy { (try? FileStatus(operand: $0).kind) ?? .regular != .regular }
    }

    func refusal(of kind: Progress.Kind, after earlier: Progress.Kind) -> Failure {
        let option = [earlier, kind].contains(.ticks) ? "--tick" : "--follow"
        let side = earlier == .ticks || kind == .stream ? "with" : "without"
        return Failure("--state: \(path) belongs to a job \(side) \(option); run it that way, or name another file")
    }

    /// Says where the job resumes, unless it starts afresh.
    package func place(after earlier: Progress) -> String? {
        guard earlier.reached > 0 else { return nil }
        let first = earlier.owed.first ?? earlier.reached + 1
        return "\(path): resuming at record \(first), with \(earlier.doneCount) already done"
    }

    /// The failure for a stream that differs from the one that the earlier runs have read.
    package func mismatch(with earlier: Progress) -> Failure {
        let misplaced = earlier.leftOut.filter(operands.dropLast().contains).joined(separator: " ")
        let sameInput = "give the same input, or remove \(path) to start afresh"
        let way =
            if !misplaced.isEmpty {
                "an earlier run left out \(misplaced), so put \(misplaced) at the end of the command line"
            } else if earlier.isFromPipe, readsPipes {
                "if the pipe repeats its data, \(sameInput); only if the pipe brings new data, \(Self.forNewData)"
            } else {
                sameInput
            }
        return Failure(
            "--state: the input differs from the one recorded in \(path), "
                + "within its first \(earlier.reached.counting("record")); \(way)")
    }

    /// How a later run gets the records that this run has left.
    /// - Parameter areKept: Whether those from a pipe lie beside the state.
    func wayOn(for kind: Progress.Kind, areKept: Bool) -> String {
        guard kind == .stream, readsPipes, areKept else { return Self.sameCommand }
        return "if the pipe repeats its data, \(Self.sameCommand); only if it brings new data, \(Self.forNewData)"
    }
}
