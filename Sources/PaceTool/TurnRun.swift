import CommandLine
import Commands
import Flow
import Messages
import Platform
import Reports
import Sharing
import Units

/// One run of `pace wait` or `pace try`: it takes a slot if it needs one, then a turn, and then runs any command.
final class TurnRun {
    private let settings: TurnSettings
    private let loop: EventLoop
    private let console: Console
    private let turns: SharedTurns
    private let slots: SharedSlots?
    private let command: SingleCommand?
    private let deadline: Time?
    private var turn: SingleTurn?
    private var child: Children.Child?
    private var isEnding = false
    private lazy var slotAlarm: any Alarm = loop.makeAlarm(.relaxed, for: self) { $0.refuse("every slot is in use") }

    init(_ share: ShareSettings, _ settings: TurnSettings, on loop: EventLoop) throws(Failure) {
        Signal.brokenPipe.ignore()
        self.settings = settings
        self.loop = loop
        command = settings.commandWords.isEmpty ? nil : try SingleCommand(words: settings.commandWords)
        deadline = settings.timeout.map { loop.now + $0 }
        console = Console(isQuiet: settings.isQuiet, on: loop)
        turns = SharedTurns(share, store: share.makeStore(on: loop), patience: .zero, on: loop, console: console)
        slots = share.makeSlots(joinsQueue: settings.timeout != .zero, patience: .zero, on: loop, console: console)
        if command != nil {
            for signal in Signal.endings + [.user1] { loop.handle(signal) { [self] in take($0) } }
        }
        slots?.onChange = { [unowned self] in takeSlot() }
        slots?.onFailure = { [unowned self] in fail($0) }
        if slots == nil { askForTurn() } else { askForSlot() }
    }

    // MARK: The slot and the turn

    private func askForSlot() {
        if settings.timeout != .zero, let deadline { slotAlarm.set(for: deadline) }
        slots?.ask()
    }

    private func takeSlot() {
        guard turn == nil, !isEnding else { return }
        guard slots?.availability == .now else { return refuse("every slot is in use") }
        if deadline != nil { slotAlarm.set(for: nil) }
        askForTurn()
    }

    private func askForTurn() {
        // A time that has run out is not the zero of `pace try`, which waits for the store's answer however long it takes.
        let timeout = settings.timeout == .zero ? .zero : deadline.map { max($0 - loop.now, .nanoseconds(1)) }
        turn = SingleTurn(turns, units: settings.units, timeout: timeout, on: loop) { [unowned self] result in
            guard !isEnding else { return }
            switch result {
            case .granted: useTurn()
            case .denied(let wait): refuse("the next turn is in \(wait.rough)")
            case .failed(let failure): fail(failure)
            }
        }
        turn?.start()
    }

    // MARK: The command

    private func useTurn() {
        guard let command else { return end { Tool.exit(.success) } }
        // The lease on the slot may have run out during a long wait for the turn.
        guard slots?.availability ?? .now == .now else {
            turn = nil
            return askForSlot()
        }
        do {
            child = try command.start(in: slots?.use(), on: loop) { [self] in observe($0) }
        } catch {
            fail(error)
        }
    }

    private func take(_ signal: Signal) {
        guard let child else { return turns.close(isUrgent: true) { [self] in end { signal.endProcess() } } }
        // A key at the terminal has signalled the command too.
        if !signal.isFromTerminal { child.send(signal) }
    }

    private func observe(_ event: Children.Event) {
        switch event {
        case .stoppedForTerminal: return
        case .exited(let status): end { ThisProcess.exit(status) }
        // A shell stops a script only if its command was ended by the signal. Other signals might dump pace's own core.
        case .killed(let signal) where [.interrupt, .terminate, .hangUp].contains(signal): end { signal.endProcess() }
        case .killed(let signal): end { ThisProcess.exit(128 + signal.number) }
        }
    }

    // MARK: Ending

    private func refuse(_ reason: String) {
        if settings.isVerbose { console.print(reason.asMessage) }
        end { Tool.exit(.tryLater) }
    }

    private func fail(_ failure: Failure) {
        console.report(failure)
        end { Tool.exit(failure.status) }
    }

    private func end(by exit: @escaping () -> Never) {
        guard !exchange(&isEnding, with: true) else { return }
        child = nil
        let finish: () -> Void = { [console] in
            console.drain(patience: nil)
            exit()
        }
        if let slots { slots.close(then: finish) } else { finish() }
    }
}
