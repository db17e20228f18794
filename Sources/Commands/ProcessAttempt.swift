import Flow
import Messages
import Platform
import Units

/// One process of the command, from its start until it has ended and its output has been passed on.
final class ProcessAttempt: Attempt {
    /// How long a process has between being asked to end and being killed.
    private static let timeToEnd = Time.seconds(2)
    /// How long an interrupted process has to end by itself before it is sent SIGTERM.
    private static let delayBeforeTerminating = Time.milliseconds(100)
    /// How often pace checks whether processes are left in the group of a command that has ended.
    private static let survivorInterval = Time.milliseconds(20)

    private let name: String
    private let scheduler: any Scheduler
    private let began: Time
    private var input: CommandInput?
    private var outputs: [CommandOutput]
    private var onEnd: ((Verdict) -> Void)?
    private var child: Children.Child?
    private var terminateAt: Time?
    private var killAt: Time?
    private var timeout: Timeout?
    /// A reason for failure that the exit status would not show.
    private var fault: String?
    private var hasTimedOut = false
    private var isInterrupted = false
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
        self.child = child
        self.timeout = timeout
        alarm.set(for: timeout?.nextLook)
        for output in outputs { output.onEnd = { [weak self] in self?.advance() } }
    }

    func observe(_ event: Children.Event) {
        let duration = scheduler.now - began
        switch event {
        case .exited(let status):
            verdict = Verdict(
                status: Int(status), fault: fault ?? (status == 0 ? nil : "\(name) exited with \(status)"),
                wasKilled: fault == nil && Signal.endings.contains { 128 + $0.number == status }, duration: duration)
        case .killed(let signal):
            verdict = Verdict(
                status: 128 + Int(signal.number), fault: fault ?? "\(name) was ended by signal \(signal.number)",
                wasKilled: fault == nil, duration: duration)
        case .stoppedForTerminal:
            // A command in pace's own process group stops and continues together with pace, so nothing is wrong.
            guard child?.hasOwnGroup == true else { return }
            fault = "\(name) tried to use the terminal; to allow that, leave out --timeout and give --grace 0"
            return send(.kill)
        }
        input = nil
        terminateAt = nil
        timeout = nil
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
        if let signal {
            // A signal from the terminal has already reached a command that is in pace's own process group.
            if !signal.isFromTerminal || child?.hasOwnGroup == true { send(signal) }
            terminateAt = nil
            killAt = isInterrupted ? now : killAt ?? now + Self.timeToEnd
        } else if verdict == nil, killAt == nil {
            let latest = now + Self.delayBeforeTerminating
            terminateAt = min(terminateAt ?? latest, latest)
        }
        isInterrupted = isInterrupted || signal != nil
        wasCutOff = wasCutOff || verdict?.status != 0
        isAbandoned = true
        timeout = nil
        alarm.set(for: now)
    }

    private func send(_ signal: Signal) {
        guard verdict == nil || child?.hasOwnGroup == true else { return }
        child?.send(signal)
        // A stopped process does not act on the signal until it is continued.
        child?.send(.continued)
    }

    private func advance() {
        let now = scheduler.now
        // If pace itself was stopped for a while, the timer may fire before pace learns that the command ended in time.
        // So the process is checked before the attempt counts as timed out.
        if timeout?.isUp(at: now, outputs: outputs) == true, let length = timeout.take()?.length,
            child?.hasEnded == false
        {
            fault = "\(name) timed out after \(length.spelled)"
            terminateAt = now
            hasTimedOut = true
        }
        if let time = terminateAt, time <= now {
            terminateAt = nil
            killAt = now + Self.timeToEnd
            send(.terminate)
        }
        if let time = killAt, time <= now {
            killAt = nil
            send(.kill)
        }
        guard var verdict else { return alarm.set(for: terminateAt ?? killAt ?? timeout?.nextLook) }
        if let killAt, child?.hasSurvivors == true { return alarm.set(for: min(killAt, now + Self.survivorInterval)) }
        alarm.set(for: nil)
        guard isAbandoned || !hasOutputLeft else { return }
        if let captured = outputs.first?.captured {
            verdict.output = captured.bytes
            verdict.isOutputCut = captured.isCut
        }
        outputs.removeAll(where: \.isAtEnd)
        onEnd.take()?(verdict)
    }
}
