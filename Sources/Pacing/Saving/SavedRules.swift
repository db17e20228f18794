import Timing
import Units

/// What the rules remember, for a later run to go on from.
package struct SavedRules: Equatable {
    /// Names the pace and the burst under which the turns were taken, and any name that they were shared under.
    package var pace = ""
    /// The history of each key. The one without a key is that of all records.
    package var histories: [[UInt8]?: ScheduleHistory] = [:]
    /// When the pace, the limits and a timetable allow the next turn, apart from any hold. Only `pace ctl` needs this.
    package var nextTurn: Time?
    package var limits: [KeptLimit] = []

    package init() {}
}

/// A limit whose count a state keeps.
package struct KeptLimit: Equatable {
    package let counter: Counter
    package let isPerKey: Bool
    /// When the count may be forgotten. It is `nil` while a run names the limit.
    package var expiry: Time?

    package init(counter: Counter, isPerKey: Bool, expiry: Time? = nil) {
        self.counter = counter
        self.isPerKey = isPerKey
        self.expiry = expiry
    }

    package func isSame(as other: KeptLimit) -> Bool { counter == other.counter && isPerKey == other.isPerKey }
}

/// Rules on their way into the state. The histories may be made only as they are gone through, so that a great many
/// keys are never held twice. They must therefore be written before the run goes on.
package struct RulesToSave {
    package struct Histories: RandomAccessCollection {
        package typealias Element = (key: [UInt8]?, value: ScheduleHistory)

        package let startIndex = 0
        package let endIndex: Int
        private let make: (Int) -> Element

        init(count: Int, make: @escaping (Int) -> Element) { (endIndex, self.make) = (count, make) }
        init(_ histories: [Element]) { self.init(count: histories.count) { histories[$0] } }

        package subscript(index: Int) -> Element { make(index) }
    }

    package var pace = ""
    package var histories = Histories([])
    package var nextTurn: Time?
    package var limits: [KeptLimit] = []
    /// The turn that has begun and has not been charged yet, as each history would count it. It counts if the run dies.
    package var openTurn: [(key: [UInt8]?, turn: ScheduleHistory.Turn)] = []

    package var hasTurns: Bool { !histories.isEmpty || !openTurn.isEmpty }
    package var isEmpty: Bool { !hasTurns && nextTurn == nil && limits.isEmpty }
}

extension RulesToSave {
    package static var nothing: RulesToSave { RulesToSave() }

    package init(_ saved: SavedRules) {
        self.init(
            pace: saved.pace, histories: Histories(Array(saved.histories)), nextTurn: saved.nextTurn,
            limits: saved.limits)
    }
}
