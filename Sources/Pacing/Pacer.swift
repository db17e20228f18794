import Flow
import Messages
import Records
import Timing
import Units

/// Decides which records go next, and when. Events go in with the time, and steps come out. The pacer has no timer,
/// calls nobody back, and makes no system call.
///
/// This file follows a run from its first read to its end. The `Conveyor` follows each record.
package struct Pacer: ~Copyable {
    /// The few settings that the pacer needs for itself. Each part has its own.
    struct Settings {
        let grace: Time
        let lingers: Bool
        /// Whether a record that has not been read yet may go before those that wait.
        let reorders: Bool
    }

    private let settings: Settings
    private(set) var lifecycle = Lifecycle()
    var conveyor: Conveyor
    private var patience: Patience
    /// Whether a read has been asked for, and has not been answered yet.
    private var isAskingForInput = false
    private var hasReachedCount = false

    init(_ plan: Plan, output: OutputLimits, longestHeadStart: Time) {
        settings = Settings(plan)
        patience = Patience(longestWait: plan.longestWait)
        conveyor = Conveyor(plan, output: output, longestHeadStart: longestHeadStart)
        endIfCountIsReached()
    }

    // MARK: Events in

    mutating func handle(_ event: Event, at now: Time) {
        do throws(Failure) {
            switch event {
            case .arrived(let parcels):
                isAskingForInput = false
                try conveyor.receive(parcels, at: now)
            case .inputEnded(let completion): try endInput(completion)
            case .fileBegins(let position): conveyor.noteFile(at: position)
            case .inputIsFinite: lifecycle.noteFiniteInput()
            case .inputRests:
                isAskingForInput = false
                lifecycle.beginRest()
                try conveyor.noteEndOfInput()
            case .begun(let number):
                conveyor.closeTurn(of: number, isCounted: true, at: now)
                endIfCountIsReached()
            case .outcome(let number, let outcome): take(outcome, of: number, at: now)
            case .storeAnswered(let answer):
                try conveyor.take(answer, isOpen: lifecycle.isOpen, at: now)
                if case .failed(let failure) = answer { end(.failed(failure)) }
            case .clockRead(let clock): conveyor.note(clock, at: now)
            case .ended(let ending): endAfterGrace(ending, at: now)
            }
        } catch {
            cutInput(because: error)
        }
    }

    /// - Parameter lastRead: The position of the last record that has been read.
    /// - Throws: Why the order cannot be obeyed. Nothing has changed then.
    mutating func steer(_ order: Order, lastRead: Int, at now: Time) throws(Failure) {
        if order == .catchUp, !lifecycle.isInputLive {
            throw .usage(
                "the l key works only on live input, such as an open pipe or a followed file; nothing was dropped")
        }
        try conveyor.obey(order, lastRead: lastRead, at: now)
        if order == .stop { end(.stopped) }
    }

    private mutating func endInput(_ completion: Completion) throws(Failure) {
        guard lifecycle.expectsInput else { return }
        if case .failed(let failure) = completion { lifecycle.endInput(as: .failed(failure)) }
        lifecycle.endInput(as: .finished)
        try conveyor.noteEndOfInput()
    }

    private mutating func take(_ outcome: Outcome, of number: Int, at now: Time) {
        patience.noteProgress()
        conveyor.take(outcome, of: number, during: lifecycle, at: now)
        endIfCountIsReached()
        if case .impossible(let failure) = outcome { end(.failed(failure)) }
        haltIfTooManyFailures()
        giveUpRetriesIfEnding()
    }

    // MARK: Steps out

    mutating func next(at now: Time, before stage: Downstream) -> Step {
        if !conveyor.hasSteps, case .broken(let ending) = stage.condition, !lifecycle.isAborting { end(ending) }
        while !conveyor.hasSteps {
            let moment = conveyor.moment(at: now, before: stage, isOpen: lifecycle.isOpen)
            do {
                if try !advance(in: moment, before: stage), !conveyor.hasSteps { return .wait(conveyor.agenda.wait) }
            } catch {
                cutInput(because: error)
            }
        }
        return conveyor.takeStep()
    }

    private var nextReading: Time? { conveyor.gate.tempo.nextReading.flatMap { lifecycle.phase == .over ? nil : $0 } }
    /// The end of a ramp also ends the retries that are left after the input.
    private var stopTime: Time? { conveyor.gate.tempo.stopTime.flatMap { lifecycle.allowsRetries ? $0 : nil } }
    private var endOfLingering: Time { min(conveyor.freshAgain, conveyor.gate.tempo.stopTime ?? .never) }

    /// Does the most urgent thing that the phase of the run allows.
    /// - Returns: Whether anything has changed, so that the pacer has to look again before it waits.
    private mutating func advance(in moment: Moment, before stage: Downstream) throws(Failure) -> Bool {
        let now = moment.now
        if nextReading ?? .never <= now || conveyor.gate.clockWatch?.needsReading(at: now) == true {
            conveyor.agenda.add(.readClock)
            return true
        }
        if let time = stopTime, time <= now {
            end(.stopped)
            return true
        }
        conveyor.remindOfRetries(at: now)
        defer {
            conveyor.agenda.wait.wake(at: conveyor.errands.reminder.time)
            conveyor.agenda.wait.wake(at: nextReading)
            conveyor.agenda.wait.wake(at: stopTime)
            if conveyor.agenda.wait.wakeTime != nil {
                conveyor.agenda.wait.wake(at: conveyor.gate.clockWatch?.nextReading)
            }
        }
        switch lifecycle.phase {
        case .reading:
            if act(on: try conveyor.flow(isInputOver: false, in: moment), in: moment) { return true }
            if !isAskingForInput, !stage.isCongested, stage.awaitedPosition == nil,
                conveyor.backlog.wantsInput(in: moment)
            {
                isAskingForInput = true
                conveyor.agenda.add(.read(.more))
            }
            return false
        case .resting:
            let activity = try conveyor.flow(isInputOver: true, in: moment)
            guard case .drained = activity else { return act(on: activity, in: moment) }
            guard !conveyor.isDelivering else { return act(on: try conveyor.release(in: moment), in: moment) }
            lifecycle.endRest()
        case .draining:
            return act(on: try conveyor.flow(isInputOver: true, in: moment), in: moment)
        case .closing where conveyor.isDelivering || !moment.isOutputReady:
            return act(on: try conveyor.release(in: moment), in: moment)
        case .closing(let ending, _):
            if leaveRest(withMarks: true, in: moment) { lifecycle.beginLingering(ending) }
        case .grace(_, let deadline) where now < deadline && (conveyor.isDelivering || stage.condition == .stalled):
            conveyor.agenda.wait.wake(at: deadline)
            return false
        case .grace(let ending, _):
            conveyor.agenda.add(lifecycle.abort(for: ending))
        case .aborting(let ending):
            guard !conveyor.isDelivering else { return false }
            if leaveRest(withMarks: ending.isSignal, in: moment) { conveyor.agenda.add(lifecycle.finish(ending)) }
        case .lingering(let ending) where settings.lingers && ending.allowsLingering && endOfLingering > now:
            conveyor.agenda.wait.wake(at: endOfLingering)
            return false
        case .lingering(let ending):
            conveyor.agenda.add(lifecycle.finish(ending))
        case .over:
            return false
        }
        return true
    }

    /// Draws the consequences for the run from what has become of its records.
    /// - Returns: Whether anything has changed.
    private mutating func act(on activity: Conveyor.Activity, in moment: Moment) -> Bool {
        switch activity {
        case .acted: haltIfTooManyFailures()
        case .drained: lifecycle.noteDrained()
        case .waiting(let next):
            guard let ending = reasonToGiveUp(waitingFor: next, in: moment) else { return false }
            end(ending)
        }
        return true
    }

    // MARK: The run ends

    /// A record that no limit will ever allow ends the run. So does a server that refuses everything, and a wait that is too long.
    private mutating func reasonToGiveUp(waitingFor next: Conveyor.NextInLine, in moment: Moment) -> Ending? {
        let isIdle = conveyor.errands.runningCount == 0
        switch next {
        case .noTurn(.limit(let failure)):
            return .failed(failure)
        case .noTurn(.server(let reason)) where isIdle:
            let outlook = outlook(in: moment)
            return outlook.isInputLive || outlook.mayFindOtherRecords ? nil : .refused(reason: reason)
        case .opening(let opening) where isIdle && patience.isTried(by: opening, at: moment.now):
            switch patience.verdict(on: opening, outlook(in: moment), at: moment.now) {
            case .end(let ending): return ending
            case .wait(let time): conveyor.agenda.wait.wake(at: time)
            }
        case .opening, .noTurn, .none:
            patience.noteProgress()
        }
        return nil
    }

    private func outlook(in moment: Moment) -> Patience.Outlook {
        let mayRead =
            lifecycle.phase == .reading && moment.awaitedPosition == nil && conveyor.backlog.wantsInput(in: moment)
        let awaitsReplay = lifecycle.isOpen && conveyor.backlog.inbox.wait.nextRelease != nil
        return Patience.Outlook(
            isInputLive: lifecycle.isInputLive && !awaitsReplay,
            mayFindOtherRecords: settings.reorders && (mayRead || awaitsReplay),
            nextChange: conveyor.gate.tempo.nextChange, stopTime: stopTime)
    }

    private mutating func endIfCountIsReached() {
        if conveyor.gate.turnsLeft == 0, !exchange(&hasReachedCount, with: true) { end(.countReached) }
    }

    /// Takes an ending that comes from outside. Running commands may be given time first.
    private mutating func endAfterGrace(_ ending: Ending, at now: Time) {
        let running = conveyor.errands.runningCount
        guard settings.grace > .zero, running > 0, lifecycle.allowsGrace(for: ending) else { return end(ending) }
        lifecycle.beginGrace(for: ending, until: now + settings.grace)
        giveUpRetriesIfEnding()
        let wait = "waiting up to \(settings.grace.spelled) for \(running.counting("command")) to finish"
        conveyor.agenda.add(.notice("\(wait); send the signal again to stop sooner"))
    }

    private mutating func end(_ ending: Ending) {
        if let step = lifecycle.end(ending) { conveyor.agenda.add(step) }
        giveUpRetriesIfEnding()
    }

    /// Takes no more input, and ends with `failure` when the records in the buffer have gone.
    private mutating func cutInput(because failure: Failure) {
        guard lifecycle.isOpen else { return }
        lifecycle.endInput(as: .failed(failure))
        conveyor.leaveInboxUnsent()
        conveyor.agenda.add(.stopReading)
    }

    private mutating func haltIfTooManyFailures() {
        guard let length = conveyor.errands.failuresToHaltAt, lifecycle.allowsRetries else { return }
        if conveyor.errands.rules.haltsAfter != 1 {
            conveyor.agenda.add(.notice("halting, because \(length) records in a row have failed"))
        }
        end(.halted)
    }

    private mutating func giveUpRetriesIfEnding() {
        if !lifecycle.allowsRetries { conveyor.giveUpRetries(isCutOff: lifecycle.isCutOff) }
    }

    /// - Returns: Whether nothing is left.
    private mutating func leaveRest(withMarks: Bool, in moment: Moment) -> Bool {
        guard conveyor.leaveRest(withMarks: withMarks, in: moment) else { return false }
        conveyor.agenda.add(.stopReading)
        return true
    }
}
