import Foundation
import Testing
import Timing

@testable import Sharing

/// The rules for shared turns exist twice: in Swift for a directory, and in Lua for Redis. This suite gives both the
/// same requests at the same times, and compares every answer and every stored account.
@Suite struct ScriptAgreementTests {
    /// The real script on a clock that the test controls: the time is an extra, last argument. Keys are stored without
    /// their expiry, which Redis would measure on its real clock.
    private static let script =
        """
        local testTime = table.remove(ARGV)
        local function testCall(command, key, text)
          if command == 'TIME' then return {string.sub(testTime, 1, -7), string.sub(testTime, -6)} end
          if command == 'SET' then return redis.call('SET', key, text) end
          return redis.call(command, key)
        end

        """ + TurnScript.source.replacingOccurrences(of: "redis.call(", with: "testCall(")

    @Test(needs("redis-server")) func theScriptDecidesAsTheSwiftRulesDo() async throws {
        var steps: [Step] = []
        for seed in UInt64(1)...40 {
            var callers = RandomCallers(seed: seed)
            for _ in 0..<100 { steps.append(callers.nextStep()) }
        }
        expectEveryKindOfAnswer(in: steps)
        var replies = try await redisReplies(to: steps)
        for (number, step) in steps.enumerated() {
            let answer = try RESP.take(from: &replies) ?? .null
            let storedStates = try states(in: RESP.take(from: &replies) ?? .null)
            // The test stops at the first difference, because the later steps build on it.
            try #require(
                TurnScript.decision(in: answer, accounts: step.redisKeys.count) == step.decision,
                "step \(number): \(step.commands)")
            try #require(storedStates == step.states, "step \(number): \(step.commands)")
        }
    }

    /// Agreement would prove little if the random requests never reached some of the rules.
    private func expectEveryKindOfAnswer(in steps: [Step]) {
        #expect(steps.count { $0.decision.isGranted && $0.decision.wait > 0 } > 20)
        #expect(steps.count { $0.decision.comeBack > 0 } > 20)
        #expect(steps.count { $0.decision.isAboutKey } > 20)
        #expect(steps.count { $0.decision.hold > 0 } > 20)
        #expect(steps.count { step in step.decision.rule.map(step.request.rules.joined().contains) == false } > 20)
        #expect(steps.count { $0.decision.needsPeriodEnds } > 20)
        #expect(steps.count { $0.decision.comeBack > 0 && $0.decision.rule?.kind == .calendar } > 20)
        #expect(steps.count { $0.request.correction != nil } > 20)
        #expect(steps.count { $0.decision.room > 0 } > 20)
        #expect(steps.count { step in step.states[0].entries.contains { !$0.rule.isLimit && $0.marks.count > 2 } } > 20)
        #expect(steps.count { $0.request.handsBack != nil } > 20)
        #expect(steps.count { step in step.states.contains { $0.queue.count > 1 } } > 20)
    }

    /// Sends all steps to a new server over one connection, and returns the bytes of its replies.
    private func redisReplies(to steps: [Step]) async throws -> ArraySlice<UInt8> {
        let run = try await sh(
            on: "redis",
            """
            cat > script.lua <<'END'
            \(Self.script)
            END
            digest=$(cli -x script load < script.lua)
            exec 3<> /dev/tcp/127.0.0.1/$port
            sed "s/DIGEST/$digest/" >&3 <<'END'
            \(steps.map(\.commands).joined(separator: "\n"))
            QUIT
            END
            cat <&3
            """)
        try #require(run.status == 0, "\(run.err)")
        return Array(run.out.utf8)[...]
    }

    /// Reads the reply to MGET. A missing key is an empty account.
    private func states(in reply: RESP) throws -> [SharedState] {
        guard case .array(let texts) = reply else { return [] }
        return try texts.map { text in
            guard case .text(let bytes) = text else { return SharedState() }
            return try AccountText(parsing: bytes, hasClock: false).state
        }
    }
}

/// One request, with the answer that the Swift rules give and the accounts that they leave.
private struct Step {
    let request: TurnRequest
    let now: Microseconds
    let redisKeys: [String]
    let decision: Decision
    let states: [SharedState]

    /// The Redis commands that make the same request and then read the accounts.
    var commands: String {
        let keys = redisKeys.joined(separator: " ")
        let arguments = TurnScript.arguments(for: request).map { "\"\($0)\"" }.joined(separator: " ")
        return "EVALSHA DIGEST \(redisKeys.count + 1) none \(keys) \(arguments) \(now)\nMGET \(keys)"
    }
}

/// Four callers that share one name and make random requests, which the Swift rules decide.
private struct RandomCallers {
    private struct Caller {
        var rules: [SharedRule]
        var keyRules: [SharedRule]
        /// The latest request that was granted. Its turn can be handed back, or asked for again.
        var granted: TurnRequest?
        var turn = 0
    }

    private let seed: UInt64
    private var random: SeededGenerator
    private var callers: [Caller] = []
    private var accounts: [String: SharedState] = [:]
    /// A realistic time since 1970, which is large enough to show a loss of precision in Lua's numbers.
    private var now = 1_800_000_000_000_000
    private var nextTicket = 1
    private var lastDecision = Decision(clocks: [])
    private var periodEnds: [String: PeriodEnds] = [:]

    init(seed: UInt64) {
        self.seed = seed
        random = SeededGenerator(seed: seed)
        let usual = makeCaller()
        for _ in 0..<4 {
            let caller = happens(percent: 25) ? makeCaller() : usual
            callers.append(caller)
        }
    }

    mutating func nextStep() -> Step {
        advanceClock()
        let index = Int.random(in: callers.indices, using: &random)
        var request = makeRequest(from: index)
        request.periodEnds = periodEnds
        let keys = ["", request.key].compactMap { $0 }.map { "seed\(seed):\($0)" }
        var states = keys.map { accounts[$0] ?? SharedState() }
        lastDecision = states.decide(request, on: keys.map { _ in StoreTime(now) })
        if lastDecision.needsPeriodEnds, let rule = lastDecision.rule {
            periodEnds[rule.text] = PeriodEnds(of: rule, from: now)
        }
        for (key, state) in zip(keys, states) { accounts[key] = state }
        if lastDecision.isGranted { (callers[index].granted, callers[index].turn) = (request, now + lastDecision.wait) }
        return Step(request: request, now: now, redisKeys: keys, decision: lastDecision, states: states)
    }

    /// Often moves to the very microsecond at which an answer changes, or next to it. Rarely sets the clock back.
    private mutating func advanceClock() {
        switch Int.random(in: 0..<100, using: &random) {
        case 0..<2: now -= pick(50_000, 3_000_000, 100_000_000)
        case 2..<12: now += lastDecision.wait + pick(-1, 0, 0, 1)
        case 12..<22: now += lastDecision.comeBack + pick(0, SharedState.waitersGrace)
        case 22..<26: now += pick(1_000_000, 20_000_000)
        default: now += pick(0, 1, 700, 10_000, 33_333, 100_000)
        }
    }

    private mutating func makeRequest(from index: Int) -> TurnRequest {
        let caller = callers[index]
        if var earlier = caller.granted, happens(percent: 20) {
            // A caller whose answer was lost asks again with the same ticket.
            if happens(percent: 30) { return earlier }
            if happens(percent: 50) {
                earlier.correction = .init(
                    units: pick(-earlier.cost.units, -1, 3, 900), times: [caller.turn, caller.turn],
                    isWholeRefund: happens(percent: 30))
            } else {
                earlier.handsBack = earlier.ticket
            }
            earlier.ticket = nil
            earlier.joinsQueue = false
            return earlier
        }
        let key: [UInt8]? = seed.isMultiple(of: 2) ? nil : pick(nil, [97], [97], [98])
        let cost = Cost(records: 1, bytes: pick(0, 1, 80, 999, 5000), units: pick(0, 1, 7, 250))
        var request = TurnRequest(
            caller: index + 1, rules: caller.rules, keyRules: caller.keyRules, key: key, cost: cost)
        if happens(percent: 4) {
            request.hold = pick(1, 60_000, 400_000, 2_000_000)
            return request
        }
        request.delay = pick(0, 0, 0, 20_000, 150_000)
        request.lead = pick(0, 30_000, SharedState.longestLead, SharedState.longestLead)
        request.joinsQueue = happens(percent: 70)
        request.trip = pick(0, 300, SharedState.longestTrip)
        request.ticket = nextTicket
        nextTicket += 1
        return request
    }

    private mutating func makeCaller() -> Caller {
        Caller(rules: makeRules(count: pick(1, 1, 2, 3)), keyRules: makeRules(count: pick(0, 1, 2)))
    }

    private mutating func makeRules(count: Int) -> [SharedRule] {
        (0..<count).compactMap { _ in
            let kind: SharedRule.Kind = pick(.pace, .pace, .limit, .limit, .calendar)
            let measure: Cost.Measure = pick(.records, .records, .bytes, .units)
            let scale = measure == .records ? 1 : pick(10, 1000, 1_000_000)
            return SharedRule(
                kind: kind, measure: measure, count: pick(1, 3, 7) * scale,
                period: kind == .calendar
                    ? pick(1_000_000, 5_000_000) : pick(900, 50_000, 333_333, 1_000_000, 10_000_000),
                burst: kind == .pace ? pick(1, 2 * scale, 5 * scale) : 1,
                zone: kind == .calendar ? "<+01>-1:00:01" : nil)
        }
    }

    private mutating func pick<Value>(_ values: Value...) -> Value {
        values[Int.random(in: values.indices, using: &random)]
    }

    private mutating func happens(percent: Int) -> Bool {
        Int.random(in: 0..<100, using: &random) < percent
    }
}
