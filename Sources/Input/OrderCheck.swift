import Flow
import Messages
import Pacing
import Platform
import Records

/// Refuses to replay a regular file in which the newest record comes first, because it would play all at once.
package struct OrderCheck {
    private static let sampleSize = 100
    /// How many records are searched for those times.
    private static let mostRecords = 2000
    private static let leastStepsBack = 10

    private let input: InputSettings
    private let replay: ReplaySettings
    private let scheduler: any Scheduler

    package init(of input: InputSettings, for replay: ReplaySettings, on scheduler: any Scheduler) {
        self.input = input
        self.replay = replay
        self.scheduler = scheduler
    }

    package func check() throws(Failure) {
        for operand in input.operands where !input.startsFromEnd && isNewestFirst(firstTexts(of: operand)) {
            let file =
                operand == "-"
                ? "FILE"
                : operand.split(separator: "'", omittingEmptySubsequences: false).joined(separator: #"'\''"#).quoted
            let command = input.table == nil ? "tac \(file)" : "{ head -n 1 \(file); tail -n +2 \(file) | tac; }"
            throw Failure(
                "--replay: \(FileInput.name(of: operand)) has its newest record first; "
                    + "turn it round: \(command) | pace --replay")
        }
    }

    private func isNewestFirst(_ texts: [[UInt8]]) -> Bool {
        // A time is recognised partly by moving forward, so a sample that shows none is tried the other way round.
        let sample = Array(texts.prefix(Self.sampleSize))
        let choose = { TimeChoice(sample: $0, format: replay.format, field: replay.field).reader }
        guard var reader = choose(sample) ?? choose(sample.reversed()) else { return false }
        let times = texts.compactMap { $0.withUnsafeBytes { reader.read($0)?.time } }.prefix(Self.sampleSize)
        let steps = zip(times, times.dropFirst())
        let back = steps.count { $1 < $0 }
        return back >= Self.leastStepsBack && steps.count { $1 > $0 } * 10 <= back
    }

    private func firstTexts(of operand: String) -> [[UInt8]] {
        var texts: [[UInt8]] = []
        input.readAhead(in: operand, on: scheduler) { run in
            var rest = run
            rest.removeFirst(records: Self.mostRecords - texts.count)?.forEachRecord {
                texts.append(Array($0.text.prefix(TimeReader.reach)))
            }
            return texts.count < Self.mostRecords
        }
        return texts
    }
}
