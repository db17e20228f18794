import Flow
import Platform

/// The last stage of a pipeline.
protocol Releaser: Stepper {
    /// No more turns will come. What is under way is seen through.
    func close(because failure: Failure)
    /// Gives up on what is under way, accounts for it, and then calls `done`.
    func abort(by signal: Signal?, then done: @escaping () -> Void)
}

/// What the last stage has to work with.
struct Stage {
    let scheduler: any Scheduler
    let turnstile: Turnstile
    let ledger: Ledger
    /// Tells the buffer to hold the input back for a moment, rather than overflow.
    let setBusy: (Bool) -> Void
    /// Everything that is going to be released has been.
    let finish: (Completion) -> Void
    /// Nothing more can be released.
    let abort: (any Error) -> Void
}
