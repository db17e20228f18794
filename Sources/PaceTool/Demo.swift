import Flow
import Messages
import Pacing
import Platform
import Records
import Reports
import Units
import Writing

/// Plays six erratic arrivals through the real pipeline, and shows them against their releases.
final class Demo {
    private static let script: [(name: Character, milliseconds: Int)] = [
        ("A", 0), ("B", 300), ("C", 600), ("D", 5000), ("E", 5300), ("F", 5600),
    ]

    private let scheduler: any Scheduler
    private let isColoured: Bool
    private let print: (String) -> Void
    private var pipeline: Pipeline?
    private var start: Time?
    private var upcoming = Demo.script[...]
    private var chart = Chart()
    private lazy var alarm: any Alarm = scheduler.makeAlarm(.exact, for: self) { $0.arrive() }

    init(
        _ plan: Plan, on scheduler: any Scheduler, console: Console, isColoured: Bool,
        print: @escaping (String) -> Void,
        onEnd: @escaping (Ending) -> Void
    ) {
        self.scheduler = scheduler
        self.isColoured = isColoured
        self.print = print
        let sink = ReadySink { [unowned self] bytes in
            for line in bytes.split(separator: .newline) { note(.paced, Bytes(rebasing: line)) }
        }
        let writer = Writer(format: PlainFormat(), to: sink, on: scheduler)
        pipeline = Pipeline(plan, to: writer, calendar: WallClock(for: scheduler), on: scheduler, console: console) {
            [unowned self] ending in
            note(.paced, nil)
            print("\n" + chart.drawn(isColoured: isColoured))
            onEnd(ending)
        }
        pipeline?.ledger.onSettle = { [unowned self] settlement in
            for parcel in settlement.parcels where settlement.fate != .released {
                parcel.forEachRecord { note(.dropped, $0.text) }
            }
        }
        pipeline?.start()
        alarm.set(for: scheduler.now)
    }

    private func arrive() {
        guard let feed = pipeline?.feed, feed.isOpen, let (name, _) = upcoming.popFirst() else { return }
        let start = start ?? scheduler.now
        self.start = start
        let parcel = Parcel(copying: Array("\(name)\n".utf8))
        parcel.forEachRecord { note(.erratic, $0.text) }
        if upcoming.isEmpty { note(.erratic, nil) }
        feed.put([parcel], arrivedAt: scheduler.now)
        guard let next = upcoming.first else { return feed.finish(.finished) }
        alarm.set(for: start + .milliseconds(next.milliseconds))
    }

    /// Prints a record and marks it on one side of the chart. If `text` is `nil`, marks the end of that side instead.
    private func note(_ side: Chart.Side, _ text: Bytes?) {
        let time = scheduler.now - (start ?? .zero)
        let name = text.map { String(decoding: $0, as: UTF8.self) }
        chart.mark(name?.first ?? "|", on: side, at: time)
        print(side.painted("\(side.rawValue): \(time.seconds.fixed(3)) \(name ?? "finished")", if: isColoured) + "\n")
    }
}
