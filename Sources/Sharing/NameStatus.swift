import Messages
import Platform
import Records
import Timing
import Units

/// The report that `pace ctl --share NAME status` prints.
package struct NameStatus {
    /// The status of one key, or the combined status of the accounts that apply to all records.
    private struct Part {
        var key: [UInt8]?
        var rules: [(rule: SharedRule, used: Int, reset: Time?)] = []
        var hold = Time.zero
        var nextTurn = Time.zero
        var waiters = 0

        mutating func add(_ item: Survey.Item) {
            var state = item.state
            state.tidy(at: item.now)
            let request = TurnRequest(
                caller: 0, rules: [], keyRules: [], key: nil, cost: Cost(records: 1, bytes: 1, units: 1))
            let prospect = state.prospect(for: request, giving: [], at: item.now)
            rules += state.entries.map { entry in
                let isInPeriod = entry.rule.kind == .calendar && entry.end > item.now
                return (
                    entry.rule, entry.amountUsed(at: item.now), isInPeriod ? .microseconds(entry.end - item.now) : nil
                )
            }
            hold = max(hold, .microseconds(prospect.hold))
            nextTurn = max(nextTurn, .microseconds(prospect.wait))
            waiters = max(waiters, state.queue.count)
        }

        var phrases: [String] {
            var phrases = rules.map { rule, used, reset in
                "\(rule.spelled): \(used) of \(rule.isLimit ? rule.count : rule.burst) used"
                    + (reset.map { ", reset in \($0.rough)" } ?? "")
            }
            if hold > .zero { phrases.append("held for \(hold.rough)") }
            phrases.append(nextTurn > .zero ? "next turn in \(nextTurn.rough)" : "next turn now")
            if waiters > 0 { phrases.append("\(waiters) waiting") }
            return phrases
        }

        func add(to object: inout JSONObject) {
            object.add(
                "rules",
                objects: rules.map { rule, used, reset in
                    var object = JSONObject()
                    object.add("kind", literal: rule.isLimit ? #""limit""# : #""pace""#)
                    object.add("measure", literal: "\"\(rule.measure)\"")
                    object.add("count", rule.count)
                    object.add("period", seconds: rule.quota.period)
                    object.add("burst", rule.burst)
                    object.add("used", used)
                    rule.zone?.systemBytes.withUnsafeBytes { object.add("zone", text: $0) }
                    if let reset { object.add("reset", seconds: reset) }
                    return object
                })
            object.add("held", seconds: hold)
            object.add("next_turn", seconds: nextTurn)
            object.add("waiting", waiters)
        }
    }

    private static let mostKeysInText = 20

    private let name: String
    private var allRecords = Part()
    /// The keys that have to wait longest come first.
    private var keys: [Part] = []
    private let slots: SlotCensus

    /// Asks the store of a name for its turns, and then for its slots.
    package static func read(
        _ share: ShareSettings, on loop: EventLoop, then reply: @escaping (Result<NameStatus, StoreError>) -> Void
    ) {
        share.makeStore(on: loop).survey(resets: false) { result in
            switch result {
            case .failure(let error): reply(.failure(error))
            case .success(let survey):
                share.makeSlotStore(on: loop).takeCensus {
                    reply($0.map { NameStatus(of: share.name, survey, slots: $0) })
                }
            }
        }
    }

    init(of name: String, _ survey: Survey, slots: SlotCensus) {
        self.name = name
        self.slots = slots
        for item in survey.items {
            guard let key = item.key else {
                allRecords.add(item)
                continue
            }
            var part = Part(key: key.utf8.dropFirst().percentDecoded)
            part.add(item)
            if !part.rules.isEmpty || part.hold > .zero { keys.append(part) }
        }
        allRecords.rules.sort { $0.rule.text > $1.rule.text }
        keys.sort { $0.nextTurn > $1.nextTurn }
    }

    package var text: String {
        var lines =
            (allRecords.rules.isEmpty && keys.isEmpty ? ["no pace or limit is in use"] : []) + allRecords.phrases
        if slots != SlotCensus() {
            let numbers = slots.used.isEmpty ? "" : " (\(slots.used.map(String.init).joined(separator: ", ")))"
            lines.append("\(slots.used.count.counting("slot")) in use\(numbers), \(slots.waiters) waiting for a slot")
        }
        if !keys.isEmpty { lines.append(keys.count.counting("active key")) }
        lines += keys.prefix(Self.mostKeysInText).map {
            "key \(($0.key ?? []).excerpt): \($0.phrases.joined(separator: ", "))"
        }
        return lines.map { "\(name): \($0)".escaped + "\n" }.joined()
    }

    package var json: String {
        var object = JSONObject()
        name.systemBytes.withUnsafeBytes { object.add("name", text: $0) }
        allRecords.add(to: &object)
        object.add("slots", literal: "[\(slots.used.map(String.init).joined(separator: ","))]")
        object.add("waiting_for_slot", slots.waiters)
        object.add(
            "keys",
            objects: keys.map { part in
                var object = JSONObject()
                part.key?.withUnsafeBytes { object.add("key", text: $0) }
                part.add(to: &object)
                return object
            })
        return String(decoding: object.line, as: UTF8.self)
    }
}
