import Testing
import Units

@testable import Commands
@testable import Reports

@Suite struct SilenceWatchTests {
    /// The first request is answered after `answer` seconds, and the second, which is sent then, never.
    func notices(answer: Int, hasTimeout: Bool = false) -> [Time] {
        let scheduler = VirtualScheduler()
        let messages = TestSink(on: scheduler)
        let watch = SilenceWatch(
            over: "w", hasTimeout: hasTimeout, on: scheduler, console: Console(isQuiet: false, sink: messages))
        watch.noteStart()
        watch.noteReader()
        watch.noteRequest()
        scheduler.at(s(answer)) {
            watch.noteAnswer(after: s(answer))
            watch.oldestRequest = { (2, s(answer)) }
            watch.noteRequest()
        }
        withExtendedLifetime(watch) { scheduler.run() }
        return messages.writes.filter { $0.text.contains("record 2") && $0.text.contains("--timeout") }.map(\.time)
    }

    @Test(arguments: [(0, 10), (1, 11), (3, 33), (20, 220)])
    func anUnansweredRequestIsNamedOnce(answer: Int, notice: Int) {
        #expect(notices(answer: answer) == [s(notice)])
    }

    @Test func aTimeoutNeedsNoNotice() { #expect(notices(answer: 1, hasTimeout: true).isEmpty) }
}
