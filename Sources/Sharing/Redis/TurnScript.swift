/// What `Accounts.swift` does, in Lua and step for step.
enum TurnScript {
    static let damaged = "PACEDAMAGED"
    static let newer = "PACENEWER"

    /// Each rule is preceded by the number of its account.
    static func arguments(for request: TurnRequest) -> [String] {
        [
            request.caller, request.delay, request.lead, request.joinsQueue ? 1 : 0, request.trip, request.ticket ?? 0,
            request.handsBack ?? 0, request.cost.bytes, request.cost.units, request.hold,
        ].map(String.init)
            + request.rules.enumerated().flatMap { index, rules in rules.map { "\(index + 1) \($0.text)" } }
    }

    static func decision(in answer: RESP) -> Decision? {
        guard case .array(let parts) = answer, parts.count == 6, case .text(let rule) = parts[5] else { return nil }
        let numbers = parts.compactMap { if case .integer(let number) = $0, number >= 0 { number } else { nil } }
        guard numbers.count == 5 else { return nil }
        let foreignRule = SharedRule(words: String(decoding: rule, as: UTF8.self).split(separator: " "))
        return Decision(
            isGranted: numbers[0] == 1, wait: numbers[1], comeBack: numbers[2], foreignRule: foreignRule,
            isAboutKey: numbers[3] == 1, hold: numbers[4])
    }

    static let source = [
        request, RuleHistoryScript.source, AccountTextScript.source, SharedStateScript.source, decision,
    ].joined(separator: "\n")

    private static let request = #"""
        if redis.replicate_commands then redis.replicate_commands() end
        local clock = redis.call('TIME')
        local now = clock[1] * 1000000 + clock[2]
        local latest = now + \#(SharedState.longestLead)
        local caller, delay, lead, joins = ARGV[1], tonumber(ARGV[2]), tonumber(ARGV[3]), ARGV[4] == '1'
        local trip, ticket, handsBack, hold = tonumber(ARGV[5]), ARGV[6], ARGV[7], tonumber(ARGV[10])
        local cost = {[''] = 1, ['-bytes'] = tonumber(ARGV[8]), ['-units'] = tonumber(ARGV[9])}
        local function whole(number) return string.format('%.0f', number) end
        local function keep(list, isKept)
          local kept = {}
          for _, item in ipairs(list) do if isKept(item) then table.insert(kept, item) end end
          return kept
        end
        """#

    private static let decision = #"""
        local accounts, prospects = {}, {}
        for index, key in ipairs(KEYS) do
          local account, fault = load(key, index == 1 and '\#(Account.turns.format)' or '\#(Account.beside.format)')
          if not account then return redis.error_reply(fault .. ' state') end
          tidy(account)
          accounts[index] = account
        end
        for index = 11, #ARGV do
          local number, rule = string.match(ARGV[index], '^(%d) (.*)$')
          table.insert(accounts[tonumber(number)].rules, rule)
          accounts[tonumber(number)].own[rule] = true
        end
        if hold > 0 then accounts[#KEYS].hold = math.max(accounts[#KEYS].hold, now + hold) end

        local isGranted, comeBack, last = ticket ~= '0', \#(SharedState.pollingInterval), nil
        for index, account in ipairs(accounts) do
          prospects[index] = prospect(account)
          isGranted, comeBack = isGranted and prospects[index].isOpen, math.max(comeBack, prospects[index].comeBack)
          if not last or prospects[index].wait > last.wait then last = prospects[index] end
        end
        local isAboutKey = prospects[3] and not prospects[3].isOpen
        if isAboutKey then last = prospects[3] end
        local held = isAboutKey and last.hold or prospects[2] and prospects[2].hold or 0
        for index, account in ipairs(accounts) do
          if isGranted then
            grant(account, now + last.wait)
          elseif joins and not isAboutKey and not prospects[index].isOpen and #account.entries > 0 and held == 0 then
            account.queue[prospects[index].place] = {caller = caller, expiry = now + comeBack + trip + \#(SharedState.waitersGrace)}
          end
          if ticket ~= '0' then renew(account) end
          save(account)
        end
        return {isGranted and 1 or 0, last.wait, isGranted and 0 or comeBack, isAboutKey and 1 or 0, held, last.foreign}
        """#
}
