import Records
import Timing

/// What `pace ctl --share NAME status` says.
package struct NameStatus {
    /// The accounts of all records, or that of one key.
    private struct Part {
        var key: [UInt8]?
        var rules: [(rule: SharedRule, used: Int)] = []
        var hold = Duration.zero
        var nextTurn = Duration.zero
        var waiters = 0

        mutating func add(_ item: Survey.Item) {
            var state = item.state
            state.tidy(at: item.now)
            let request = TurnRequest(
                caller: 0, rules: [], keyRules: [], key: nil, cost: Cost(records: 1, bytes: 1, units: 1))
            let prospect = state.prospect(for: request, giving: [], at: item.now)
            rules += state.entries.map { ($0.rule, $0.amountUsed(at: item.now)) }
            (hold, nextTurn) = (max(hold, .microseconds(prospect.hold)), max(nextTurn, .microseconds(prospect.wait)))
            waiters = max(waiters, state.queue.count)
        }

        var phrases: [String] {
            rules.map { "\($0.spelled): \($1) of \($0.isLimit ? $0.count : $0.burst) used" }
                + (hold > .zero ? ["held for \(hold.rough)"] : [])
                + [nextTurn > .zero ? "next turn in \(nextTurn.rough)" : "next turn now"]
                + (waiters > 0 ? ["\(waiters) waiting"] : [])
        }

        func add(to object: inout JSONObject) {
            object.add(
                "rules",
                objects: rules.map { rule, used in
                    var object = JSONObject()
                    object.add("kind", literal: "\"\(rule.kind)\"")
                    object.add("measure", literal: "\"\(rule.measure)\"")
                    object.add("count", rule.count)
                    object.add("period", seconds: rule.quota.period)
                    object.add("burst", rule.burst)
                    object.add("used", used)
                    return object
                })
            object.add("held", seconds: hold)
            object.add("next_turn", seconds: nextTurn)
            object.add("waiting", waiters)
        }
    }

    private static let mostKeysInText = 20

    private let name: String
    private var whole = Part()
    /// Those that have to wait longest come first.
    private var keys: [Part] = []

    package init(of name: String, _ survey: Survey) {
        self.name = name
        for item in survey.items {
            guard let key = item.key else {
                whole.add(item)
                continue
            }
            var part = Part(key: key.utf8.dropFirst().percentDecoded)
            part.add(item)
            if !part.rules.isEmpty || part.hold > .zero { keys.append(part) }
        }
        whole.rules.sort { $0.rule.text > $1.rule.text }
        keys.sort { $0.nextTurn > $1.nextTurn }
    }

    package var text: String {
        var lines = (whole.rules.isEmpty && keys.isEmpty ? ["no rules are in use"] : []) + whole.phrases
        if !keys.isEmpty { lines.append(keys.count.counting("live key")) }
        lines += keys.prefix(Self.mostKeysInText).map {
            "key \(($0.key ?? []).excerpt): \($0.phrases.joined(separator: ", "))"
        }
        return lines.map { "\(name): \($0)".escaped + "\n" }.joined()
    }

    package var json: String {
        var object = JSONObject()
        name.systemBytes.withUnsafeBytes { object.add("name", text: $0) }
        whole.add(to: &object)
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
