import Flow
import Messages
import Platform
import Units

/// One process of the command, from its start until it has ended and its output has been passed on.
final class ProcessAttempt: Attempt {
    private let name: String
    private let scheduler: any Scheduler
    private let began: Time
    private var input: CommandInput?
    private var outputs: [CommandOutput]
    private var onEnd: ((Verdict) -> Void)?
    private var teardown: Teardown?
    private var timeout: Timeout?
    /// A reason for failure that the exit status would not show.
    private var fault: String?
    private var hasTimedOut = false
    /// Whether the attempt has been interrupted, so that it ends without waiting for its output to be passed on.
    private(set) var isAbandoned = false
    /// Whether the run ended before the command had succeeded.
    private(set) var wasCutOff = false
    private(set) var verdict: Verdict?
    private lazy var alarm: any Alarm = scheduler.makeAlarm(.relaxed, for: self) { $0.advance() }

    init(
        name: String, input: CommandInput?, outputs: [CommandOutput], on scheduler: any Scheduler,
        onEnd: @escaping (Verdict) -> Void
    ) {
        self.name = name
        self.input = input
        self.outputs = outputs
        self.scheduler = scheduler
        self.onEnd = onEnd
        began = scheduler.now
    }

    var hasOutputLeft: Bool { !outputs.allSatisfy(\.isAtEnd) }

    func supervise(_ child: Children.Child, timeout: Timeout?) {
        teardown = Teardown(of: child)
        self.timeout = timeout
        alarm.set(for: timeout?.nextLook)
        for output in outputs { output.onEnd = { [weak self] in self?.advance() } }
    }

    func observe(_ event: Children.Event) {
        verdict = Verdict(on: event, of: name, fault: fault)
        guard verdict != nil else {
            // A command in pace's own process group stops and continues together with pace, so nothing is wrong.
            guard let teardown, teardown.child.hasOwnGroup else { return }
            fault = Verdict.fault(ofUsingTerminal: name)
            return teardown.kill()
        }
        input = nil
        teardown?.noteEnd()
        timeout = nil
        verdict?.duration = scheduler.now - began
        verdict?.hasTimedOut = hasTimedOut
        verdict?.capture = outputs.first?.capture
        // The responses are collected first, because the attempt concludes as soon as its last output has ended.
        if let reader = outputs.first(where: { $0.response != nil }) {
            reader.onEnd = {}
            reader.finishSoon()
            verdict?.responses = reader.response
        }
        for output in outputs { output.finishSoon() }
        advance()
    }

    func interrupt(by signal: Signal?) {
        let now = scheduler.now
        teardown?.interrupt(by: signal, at: now)
        wasCutOff = wasCutOff || verdict?.status != 0
        isAbandoned = true
        timeout = nil
        alarm.set(for: now)
    }

    private func advance() {
        let now = scheduler.now
        // If pace itself was stopped for a while, the timer may fire before pace learns that the command ended in time.
        // So the process is checked before the attempt counts as timed out.
        if timeout?.isUp(at: now, outputs: outputs) == true, let length = timeout.take()?.length,
            teardown?.child.hasEnded == false
        {
            fault = "\(name) timed out after \(length.spelled)"
            teardown?.terminate(by: now)
            hasTimedOut = true
        }
        let nextStep = teardown?.advance(at: now)
        alarm.set(for: nextStep ?? timeout?.nextLook)
        guard var verdict, nextStep == nil, isAbandoned || !hasOutputLeft else { return }
        if let captured = outputs.first?.captured {
            verdict.output = captured.bytes
            verdict.isOutputCut = captured.isCut
        }
        outputs.removeAll(where: \.isAtEnd)
        onEnd.take()?(verdict)
    }
}
