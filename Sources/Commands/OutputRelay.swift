import Pacing
import Platform
import Records
import Results
import Timing
import Units
import Writing

/// Takes what commands print to its destination: to standard output line by line, into a JSON object, or into a result.
package final class OutputRelay {
    let lines: LineMerger
    /// Merges the commands' stderr while a progress line is on the terminal. Otherwise it is `nil`, and the commands
    /// write to stderr directly.
    let errors: LineMerger?
    /// Whether the output would pass through unchanged, so that one command at a time can write there itself.
    let isTransparent: Bool
    private let json: JSONFormat?
    /// Where the output of the commands is stored, if it is collected as results.
    private let scratch: Scratch?

    /// - Parameter errorSink: Takes the commands' stderr, if a progress line is on the terminal.
    package init(
        style: OutputSettings, to sink: any Sink, errorSink: (any Sink)?, scratch: Scratch?, on loop: EventLoop
    ) {
        self.scratch = scratch
        let calendar = WallClock(for: loop)
        json = style.makeJSON(calendar: calendar)
        let sharesTerminalWithProgress = errorSink != nil && Descriptor.standardOutput.isTerminal
        isTransparent = style.stamp == nil && json == nil && !sharesTerminalWithProgress && scratch == nil
        lines = LineMerger(to: sink, stamps: style.makeStamps(calendar: calendar), colours: style.colours, on: loop)
        errors = errorSink.map { LineMerger(to: $0, stamps: nil, on: loop) }
    }

    var collectsResults: Bool { scratch != nil }

    var condition: OutputCondition {
        lines.error.map { .broken(Ending(writing: $0)) } ?? (lines.isIdle ? .ready : .stalled)
    }

    /// Where the output of a further attempt goes.
    func makeDestination() -> CommandOutput.Destination {
        if let scratch { return .result(Capture(in: scratch)) }
        return json == nil ? .lines(lines) : .verdict
    }

    /// Takes the output that a worker's answer holds to where a command's output would have gone.
    /// - Returns: The verdict, with the output only where the verdict of a command would have it.
    func takeOutput(of verdict: consuming Verdict, from source: (position: Int, arrival: Time)) -> Verdict {
        if let scratch {
            verdict.capture = Capture(in: scratch)
            verdict.capture?.append(exchange(&verdict.output, with: []))
        } else if json == nil, !verdict.output.isEmpty {
            var output = exchange(&verdict.output, with: [])
            if output.last != .newline { output.append(.newline) }
            lines.add(output, from: source)
        }
        return verdict
    }

    /// Under --json, writes the objects of records that will get no further attempt.
    func conclude(_ settlement: Settlement, verdict: Verdict) {
        guard let json else { return }
        let objects = JSONResult(json, of: settlement, verdict: verdict)
        lines.enqueue(for: settlement.parcels[0].position) { objects.nextLine(with: verdict.output) }
    }
}
