import Pacing
import Platform
import Records
import Timing
import Units

// The lines in which a state keeps what the rules remember.

extension RulesToSave {
    /// - Parameters:
    ///   - shift: What is added to every time.
    ///   - onGrowth: May take the bytes away, between the lines of two keys.
    func appendLines(
        shiftedBy shift: Time, to bytes: inout [UInt8], onGrowth: (inout [UInt8]) throws(SystemError) -> Void
    ) throws(SystemError) {
        // The line names the pace of the latest turns, so a new pace is not named before it has had one.
        if hasTurns { StateLine("pace", name: Array(pace.utf8)).append(to: &bytes) }
        if let nextTurn { StateLine("next", [(nextTurn + shift).nanoseconds]).append(to: &bytes) }
        for index in 0..<histories.endIndex {
            let (key, history) = histories[index]
            history.appendLines(forKey: key, shiftedBy: shift, to: &bytes)
            try onGrowth(&bytes)
        }
        for (key, turn) in openTurn { turn.appendLine("begun", forKey: key, shiftedBy: shift, to: &bytes) }
        for limit in limits {
            let counter = [limit.counter.measure.rawValue, limit.counter.period.nanoseconds, limit.counter.zone ?? -1]
            let expiry = limit.expiry.map { [($0 + shift).nanoseconds] } ?? []
            StateLine("limit", [limit.isPerKey ? 1 : 0] + counter + expiry).append(to: &bytes)
        }
    }
}

extension SavedRules {
    fileprivate static let amounts = 0..<1 << 50

    /// Takes in a line about the rules. Returns `false` for any other line.
    mutating func take(_ line: StateLine) -> Bool {
        let numbers = line.numbers
        let times = numbers.map { Time.nanoseconds($0) }
        switch (line.word, numbers.count) {
        case ("pace", 0):
            pace = line.text
        case ("adapted", 1) where (1..<1 << 50).contains(numbers[0]):
            histories[line.name, default: ScheduleHistory()].adaptedRate = 1e9 / Double(numbers[0])
        case ("next", 1):
            nextTurn = times[0]
        case ("turn", _):
            guard let turn = ScheduleHistory.Turn(numbers) else { return false }
            histories[line.name, default: ScheduleHistory()].turns.append(turn)
        case ("cost", 3), ("cost", 5):
            let change = Array(numbers[2...]) + [0, 0]
            guard change.allSatisfy({ $0.magnitude < 1 << 50 }) else { return false }
            let correction = Correction(
                turn: times[0], change: Cost(records: change[1], bytes: change[2], units: change[0]))
            histories[line.name]?.apply(correction, burstRefilled: times[1])
        case ("limit", 4), ("limit", 5):
            guard let measure = Cost.Measure(rawValue: numbers[1]), (1..<1 << 62).contains(numbers[2]) else {
                return false
            }
            let counter = Counter(measure: measure, period: times[2], zone: numbers[3] < 0 ? nil : numbers[3])
            limits.append(KeptLimit(counter: counter, isPerKey: numbers[0] == 1, expiry: times.dropFirst(4).first))
        case ("hold", 2) where Self.amounts.contains(numbers[1]):
            histories[line.name, default: ScheduleHistory()].hold = ScheduleHistory.Hold(
                until: times[0], streak: numbers[1])
        case ("window", let count) where count >= 2 && count % 2 == 0:
            let pairs = stride(from: 2, to: count, by: 2)
            guard let measure = Cost.Measure(rawValue: numbers[0]),
                pairs.allSatisfy({ Self.amounts.contains(numbers[$0 + 1]) })
            else { return false }
            let usage = ScheduleHistory.Usage(
                measure: measure, period: times[1], times: pairs.map { times[$0] },
                amounts: pairs.map { numbers[$0 + 1] }, turnsCounted: 0)
            histories[line.name, default: ScheduleHistory()].add(usage)
        case ("period", 7) where (0..<1 << 60).contains(numbers[3]):
            guard let measure = Cost.Measure(rawValue: numbers[0]) else { return false }
            var usage = ScheduleHistory.Usage(
                measure: measure, period: times[1], times: [times[2]], amounts: [numbers[3]], turnsCounted: 0)
            usage.calendar = ScheduleHistory.CalendarPeriod(zone: numbers[4], count: numbers[5], end: times[6])
            histories[line.name, default: ScheduleHistory()].add(usage)
        default:
            return false
        }
        return true
    }

    /// Notes when the last run ended. A state before version 4 does not list its limits, which are then those with a count.
    mutating func noteEndOfRun(at time: Time) {
        for (key, history) in limits.isEmpty ? histories : [:] {
            for usage in history.usages {
                let limit = KeptLimit(counter: usage.counter, isPerKey: key != nil)
                if !limits.contains(limit) { limits.append(limit) }
            }
        }
        for index in limits.indices {
            limits[index].expiry = limits[index].expiry ?? time + limits[index].counter.reach
        }
    }

    mutating func shift(by shift: Time) {
        for index in limits.indices { limits[index].expiry? += shift }
        nextTurn = nextTurn.map { $0 + shift }
        for index in histories.values.indices { histories.values[index] = histories.values[index].shifted(by: shift) }
    }
}

extension ScheduleHistory.Turn {
    init?(_ numbers: [Int]) {
        guard (5...6).contains(numbers.count), numbers[2...].allSatisfy(SavedRules.amounts.contains) else { return nil }
        self.init(
            cost: Cost(records: numbers[2], bytes: numbers[3], units: numbers[4]), ended: .nanoseconds(numbers[0]),
            burstRefilled: .nanoseconds(numbers[1]))
        sharedName = numbers.dropFirst(5).first
    }

    fileprivate func appendLine(_ word: String, forKey key: [UInt8]?, shiftedBy shift: Time, to bytes: inout [UInt8]) {
        bytes.appendLine(word, name: key) { line in
            line.append(number: (ended + shift).nanoseconds)
            line.append(number: (burstRefilled + shift).nanoseconds)
            line.append(number: cost.records)
            line.append(number: cost.bytes)
            line.append(number: cost.units)
            if let sharedName { line.append(number: sharedName) }
        }
    }
}

extension ScheduleHistory.Usage {
    fileprivate func appendLine(forKey key: [UInt8]?, shiftedBy shift: Time, to bytes: inout [UInt8]) {
        bytes.appendLine(calendar == nil ? "window" : "period", name: key) { line in
            line.append(number: measure.rawValue)
            line.append(number: period.nanoseconds)
            for (time, amount) in zip(times, amounts) {
                line.append(number: (time + shift).nanoseconds)
                line.append(number: amount)
            }
            guard let calendar else { return }
            for number in [calendar.zone, calendar.count, calendar.end.nanoseconds] { line.append(number: number) }
        }
    }
}

extension ScheduleHistory {
    /// Each window stands after the turns that it has already counted.
    fileprivate func appendLines(forKey key: [UInt8]?, shiftedBy shift: Time, to bytes: inout [UInt8]) {
        for count in 0...turns.count {
            for usage in usages where usage.turnsCounted == count {
                usage.appendLine(forKey: key, shiftedBy: shift, to: &bytes)
            }
            if count < turns.count { turns[count].appendLine("turn", forKey: key, shiftedBy: shift, to: &bytes) }
        }
        let burstRefilled = (correctedPace ?? turns.last?.burstRefilled).map { $0 + shift } ?? .zero
        for correction in corrections {
            let givenBack = correction.change.records == 0 ? [] : [correction.change.records, correction.change.bytes]
            let times = [correction.turn + shift, burstRefilled].map(\.nanoseconds)
            StateLine("cost", name: key, times + [correction.units] + givenBack).append(to: &bytes)
        }
        if let adaptedRate { StateLine("adapted", name: key, [max(Int(1e9 / adaptedRate), 1)]).append(to: &bytes) }
        guard let hold else { return }
        StateLine("hold", name: key, [(hold.until + shift).nanoseconds, hold.streak]).append(to: &bytes)
        if let cause = hold.cause { StateLine("cause", name: cause.systemBytes).append(to: &bytes) }
    }
}
