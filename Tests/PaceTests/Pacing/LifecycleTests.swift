import Messages
import Testing

@testable import Pacing

@Suite struct LifecycleTests {
    let signal = Ending.signalled(15, isFromTerminal: false)

    func lifecycle(after endings: Ending...) -> Lifecycle {
        var lifecycle = Lifecycle()
        for ending in endings { _ = lifecycle.end(ending) }
        return lifecycle
    }

    @Test func onlyACountThatIsReachedLeavesRetriesToBeMade() {
        #expect(lifecycle(after: .countReached).phase == .closing(.countReached, retries: true))
        #expect(lifecycle(after: .countReached, .halted).phase == .closing(.halted, retries: false))
        #expect(lifecycle(after: .halted, .countReached).phase == .closing(.halted, retries: false))
    }

    @Test func aGraverReasonPrevails() {
        let failed = Ending.failed(Failure("no"))
        #expect(lifecycle(after: failed, .stopped, .halted).phase == .closing(failed, retries: false))
        #expect(lifecycle(after: failed, .readerLeft, .halted).phase == .aborting(.readerLeft))
        #expect(lifecycle(after: .readerLeft, signal, .readerLeft).phase == .aborting(signal))
    }

    @Test func aFailureOfTheInputOutlastsItsEnd() {
        var lifecycle = Lifecycle()
        lifecycle.endInput(as: .failed(Failure("no")))
        lifecycle.endInput(as: .finished)
        #expect(lifecycle.phase == .draining(.failed(Failure("no"))) && lifecycle.isOpen && !lifecycle.isInputLive)
    }

    @Test func onlyTheFirstSignalBringsAGrace() {
        var lifecycle = Lifecycle()
        #expect(lifecycle.allowsGrace(for: signal) && !lifecycle.allowsGrace(for: .readerLeft))
        lifecycle.beginGrace(for: signal, until: s(9))
        #expect(!lifecycle.allowsGrace(for: signal) && lifecycle.isCutOff && !lifecycle.allowsRetries)
    }
}
