import Flow
import Input
import Messages
import Pacing
import Records
import Reports
import Resuming

/// The stages from a feed to an output. It makes no system call of its own, so it also runs on a virtual clock.
final class Pipeline {
    let plan: Plan
    let ledger: Ledger
    let feed: Feed
    let subscriber: SteppingSubscriber
    let output: any Output
    private let scheduler: any Scheduler

    init(
        _ plan: Plan, to output: any Output, store: (any TurnSource)? = nil, state: JobState? = nil,
        done: (any DoneRecords)? = nil,
        calendar: any TimeOfDay, on scheduler: any Scheduler,
        console: any Messenger, onEnd: @escaping (Ending) -> Void
    ) {
        self.output = output
        self.scheduler = scheduler
        self.plan = plan
        ledger = Ledger(on: scheduler, console: console, tellsOfDrops: !plan.isDryRun, hintAtDrop: plan.hintAtDrop)
        feed = Feed(ledger: ledger, state: state, done: done)
        subscriber = SteppingSubscriber(
            plan, to: output, store: store, ledger: ledger, calendar: calendar, on: scheduler, onEnd: onEnd)
        ledger.onRead = output.noteRead
        if plan.isWatched { subscriber.waitObservers.append(WaitHints(for: plan, console: console)) }
        if let jobs = plan.commands, jobs.count > output.limits.slots {
            console.notice(
                "--jobs: the limit on open files allows only \(output.limits.slots.counting("command")) at once; for more, raise ulimit -n"
            )
        }
    }

    var statistics: Statistics { Statistics(ledger, subscriber.pacer, plan: plan, at: scheduler.now) }

    func start() {
        output.start()
        feed.subscribe(subscriber)
    }
}
