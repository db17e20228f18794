import Flow
import Records

/// Publishes 1, 2, 3 and so on. Each is made when it is asked for, so that none ever waits.
final class Ticks: Publisher {
    private static let longestRun = 4096
    /// Ticks never run dry, so now and then they let signals and other events have the scheduler.
    private static let answersBetweenBreaks = 256

    private let syntax: Syntax
    private let scheduler: any Scheduler
    private let ledger: Ledger
    private let downstream = Downstream()
    private var next = 1
    private var answers = 0
    private lazy var alarm: any Alarm = scheduler.makeAlarm(.relaxed) { [weak self] in self?.answer() }

    init(syntax: Syntax, on scheduler: any Scheduler, ledger: Ledger) {
        self.syntax = syntax
        self.scheduler = scheduler
        self.ledger = ledger
    }

    func subscribe(_ subscriber: any Subscriber) {
        downstream.open(to: subscriber, from: self)
    }

    func request(_ demand: Demand) {
        downstream.ask(demand)
        answers += 1
        if demand == .offer, answers >= Self.answersBetweenBreaks {
            answers = 0
            alarm.set(for: scheduler.now)
        } else {
            answer()
        }
    }

    func cancel() {
        downstream.close()
    }

    private func answer() {
        guard let demand = downstream.demand else { return }
        let offer = Offer(position: next, size: String(next).utf8.count + syntax.delimiter.count, since: .zero)
        var (bytes, sizes) = ([UInt8](), [Int]())
        while sizes.count < min(demand.records, Self.longestRun) {
            let start = bytes.count
            bytes.append(decimal: next + sizes.count)
            bytes += syntax.delimiter
            guard bytes.count <= demand.bytes else { break }
            sizes.append(bytes.count - start)
        }
        guard !sizes.isEmpty else { return downstream.answer([], or: offer) }
        var run = Run(copying: bytes, recordSizes: sizes, syntax: syntax)
        (run.position, run.arrival) = (next, scheduler.now)
        next += run.count
        ledger.read(run)
        downstream.answer([run], or: offer)
    }
}
