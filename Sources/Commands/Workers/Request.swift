import Platform
import Units

/// One attempt that has been sent to a worker, and has no answer yet.
final class Request: Attempt {
    let seq: Int
    let began: Time
    /// How many bytes of the worker's input come before the request.
    let offset: Int
    var hasTimedOut = false
    /// Whether the worker is to get no further request while this one is open.
    var goesAlone = false
    /// A request ends in the moment in which it gets its verdict, so an open request has none.
    var verdict: Verdict? { nil }

    private let worker: Worker
    private let onEnd: (Verdict) -> Void

    init(seq: Int, offset: Int, to worker: Worker, at now: Time, onEnd: @escaping (Verdict) -> Void) {
        self.seq = seq
        self.offset = offset
        self.worker = worker
        self.onEnd = onEnd
        began = now
    }

    func interrupt(by signal: Signal?) { worker.interrupt(self, by: signal) }

    func end(with verdict: consuming Verdict, at now: Time) {
        verdict.duration = now - began
        onEnd(verdict)
    }
}
