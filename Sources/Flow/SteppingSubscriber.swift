/// Works on one input at a time, and takes as long as it likes.
package protocol Stepper: AnyObject {
    /// Nothing more is asked for until `promise` is kept.
    func step(_ input: Answer, promise: Promise)
    /// The stream has no more input. A step may still be under way.
    func end(_ completion: Completion)
}

/// A stepper's word on how to go on. It counts once, and may be kept inside the step, later, or from any thread.
package struct Promise: Sendable {
    package enum Outcome: Sendable {
        case more(Demand)
        case cancel
    }

    fileprivate let resolve: @Sendable (Outcome) -> Void

    package func keep(_ outcome: Outcome) {
        resolve(outcome)
    }
}

/// Hands each answer of its publisher to a stepper, and turns the stepper's promises into requests.
///
/// It is `Sendable` only so that promises can hop to the scheduler, where all of its state lives.
package final class SteppingSubscriber: Subscriber, @unchecked Sendable {
    private enum State {
        case asking
        case answered(Answer)
        case stepping(number: Int)
        case kept(Promise.Outcome)
        case over
    }

    private let stepper: any Stepper
    private let scheduler: any Scheduler
    private var subscription: (any Subscription)?
    private var state = State.kept(.more(.offer))
    private var steps = 0
    private var completion: Completion?
    private var isRunning = false

    package init(_ stepper: any Stepper, on scheduler: any Scheduler) {
        self.stepper = stepper
        self.scheduler = scheduler
    }

    package func begin(_ subscription: any Subscription) {
        self.subscription = subscription
        run()
    }

    package func receive(_ answer: Answer) {
        guard case .asking = state else { return }
        state = .answered(answer)
        run()
    }

    package func end(_ completion: Completion) {
        self.completion = completion
        run()
    }

    private func resolve(step number: Int, with outcome: Promise.Outcome) {
        guard case .stepping(number) = state else { return }
        state = .kept(outcome)
        run()
    }

    /// A loop rather than recursion, so that promises kept inside the stepper do not grow the stack.
    private func run() {
        guard !isRunning else { return }
        isRunning = true
        defer { isRunning = false }
        while advance() {}
    }

    private func advance() -> Bool {
        switch (state, completion) {
        case (.answered(let answer), _):
            steps += 1
            state = .stepping(number: steps)
            stepper.step(answer, promise: makePromise(step: steps))
        case (.kept(.cancel), _):
            state = .over
            subscription.take()?.cancel()
        case (.over, _), (.asking, nil), (.stepping, nil):
            return false
        case (_, let completion?):
            state = .over
            subscription = nil
            stepper.end(completion)
        case (.kept(.more(let demand)), nil):
            state = .asking
            subscription?.request(demand)
        }
        return true
    }

    private func makePromise(step number: Int) -> Promise {
        Promise { outcome in
            self.scheduler.perform { self.resolve(step: number, with: outcome) }
        }
    }
}
