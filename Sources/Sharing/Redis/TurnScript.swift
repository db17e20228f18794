import Records

/// The Lua script that decides on a turn inside Redis. It follows the Swift code in `Sharing/State` step for step, so a
/// change to either needs the same change in the other.
enum TurnScript {
    static let damaged = "PACEDAMAGED"
    static let newer = "PACENEWER"

    /// The script's `ARGV`: thirteen numbers, in which 0 stands for what is missing, and then the rules and the ends of
    /// periods. Each rule begins with the number of its account, counted from 1.
    static func arguments(for request: TurnRequest) -> [String] {
        let correction = [
            request.correction?.units ?? 0, request.correction?.times[0] ?? 0,
            request.correction?.isWholeRefund == true ? 1 : 0,
        ]
        let numbers =
            [
                request.caller, request.delay, request.lead, request.joinsQueue ? 1 : 0, request.trip,
                request.ticket ?? 0,
                request.handsBack ?? 0, request.cost.bytes, request.cost.units, request.hold,
            ] + correction
        let rules = request.rules.enumerated().flatMap { index, rules in rules.map { "\(index + 1) \($0.text)" } }
        let ends = request.periodEnds.map { "ends \($0): \($1.start)" + $1.ends.map { " \($0)" }.joined() }
        return numbers.map(String.init) + rules + ends
    }

    /// Reads the script's answer. Returns `nil` if the answer does not have the expected form.
    static func decision(in answer: RESP, accounts: Int) -> Decision? {
        guard case .array(let parts) = answer, parts.count == 8, case .text(let rule) = parts[6] else { return nil }
        let numbers = parts.compactMap {
            if case .integer(let number) = $0, (0..<1 << 56).contains(number) { number } else { nil }
        }
        guard numbers.count == 7 else { return nil }
        return Decision(
            clocks: Array(repeating: StoreTime(now: numbers[5], wall: numbers[5]), count: accounts),
            isGranted: numbers[0] == 1, wait: numbers[1], comeBack: numbers[2],
            rule: SharedRule(words: String(decoding: rule, as: UTF8.self).split(separator: " ")),
            needsPeriodEnds: numbers[0] == 2, isAboutKey: numbers[3] == 1, hold: numbers[4], room: numbers[6])
    }

    /// The script without its comments and indentation. A server that wants a password says so only to a command of less
    /// than 16 KiB, and hangs up on a longer one.
    static let source: String = {
        let parts = [request, RuleHistoryScript.source, AccountTextScript.source, SharedStateScript.source, decision]
        let lines = parts.flatMap { Array($0.utf8).split(separator: .newline) }.map(\.trimmed)
        let code = lines.filter { !$0.starts(with: "--".utf8) }
        return String(decoding: Array(code.joined(separator: [.newline])), as: UTF8.self)
    }()

    /// Reads the server's clock and the arguments, and defines the functions that all other parts use.
    private static let request = #"""
        if redis.replicate_commands then redis.replicate_commands() end
        local clock = redis.call('TIME')
        local now = clock[1] * 1000000 + clock[2]
        local latest = now + \#(SharedState.longestLead)
        local caller = ARGV[1]
        local delay = tonumber(ARGV[2])
        local lead = tonumber(ARGV[3])
        local joinsQueue = ARGV[4] == '1'
        local trip = tonumber(ARGV[5])
        local ticket = ARGV[6]
        local handsBack = ARGV[7]
        local hold = tonumber(ARGV[10])
        local correction = {units = tonumber(ARGV[11]), time = tonumber(ARGV[12]), isWholeRefund = ARGV[13] == '1'}
        -- For the text of a calendar's rule: the time from which its next ends are known, and then those ends.
        local periodEnds = {}
        -- The cost is looked up by the suffix of a rule's first word, as in 'pace-bytes'.
        local cost = {[''] = 1, ['-bytes'] = tonumber(ARGV[8]), ['-units'] = tonumber(ARGV[9])}
        -- Lua's own conversion to text would write a large number with an exponent, and lose digits. It also has a negative zero.
        local function whole(number) return string.format('%.0f', math.abs(number)) end
        local function keep(list, isKept)
          local kept = {}
          for _, item in ipairs(list) do if isKept(item) then table.insert(kept, item) end end
          return kept
        end
        """#

    /// The main part, which does what `decide` does in `Accounts.swift`. `KEYS` is that of `RedisKeys`.
    private static let decision = #"""
        local accounts = {}
        for index = 2, #KEYS do
          local account, fault = load(KEYS[index])
          if not account then return redis.error_reply(fault .. ' state') end
          table.insert(accounts, account)
        end
        local old, fault = {}, nil
        if not accounts[1].isCurrent then old, fault = load(KEYS[1]) end
        if KEYS[1] == KEYS[2] and old and old.stored then return redis.error_reply('TRYAGAIN the slot is moving') end
        if not old then return redis.error_reply(fault .. ' state') end
        if old.stored then takeOver(accounts[1], old) end
        for _, account in ipairs(accounts) do tidy(account) end
        local function saveAll()
          if accounts[2] then outlast(accounts[1], accountExpiry(accounts[2]) - now) end
          for _, account in ipairs(accounts) do save(account) end
          -- The key is made to expire, because deleting it would need a further permission.
          if old.stored then redis.call('SET', old.key, '\#(AccountText.oldFormat) 1\nlast 0\nend\n', 'PX', 1) end
        end
        for index = 14, #ARGV do
          local number, rule = string.match(ARGV[index], '^(%d) (.*)$')
          if number then
            table.insert(accounts[tonumber(number)].rules, rule)
            accounts[tonumber(number)].own[rule] = true
          else
            local calendar, times = string.match(ARGV[index], '^ends (.*):(.*)$')
            periodEnds[calendar] = {}
            for time in string.gmatch(times, '%d+') do table.insert(periodEnds[calendar], tonumber(time)) end
          end
        end
        if hold > 0 then accounts[#accounts].hold = math.max(accounts[#accounts].hold, now + hold) end
        if ticket == '0' then
          saveAll()
          return {0, 0, 0, 0, 0, now, '', 0}
        end
        for _, account in ipairs(accounts) do
          local rule = calendarInNeed(account)
          if rule then
            saveAll()
            return {2, 0, 0, 0, 0, now, rule, 0}
          end
          cutPeriods(account)
        end

        local prospects = {}
        local isGranted = true
        local comeBack = \#(SharedState.pollingInterval)
        local slowest
        for index, account in ipairs(accounts) do
          prospects[index] = prospect(account)
          isGranted = isGranted and prospects[index].isOpen
          comeBack = math.max(comeBack, prospects[index].comeBack)
          if not slowest or prospects[index].wait > slowest.wait then slowest = prospects[index] end
        end
        local isAboutKey = prospects[2] and not prospects[2].isOpen
        if isAboutKey then slowest = prospects[2] end
        local held = prospects[isAboutKey and 2 or 1].hold
        local mayQueue = joinsQueue and not isAboutKey and held == 0
        for index, account in ipairs(accounts) do
          if isGranted then
            grant(account, now + slowest.wait)
          elseif mayQueue and not prospects[index].isOpen and #account.entries > 0 then
            local placeExpiry = now + comeBack + trip + \#(SharedState.waitersGrace)
            account.queue[prospects[index].place] = {caller = caller, expiry = placeExpiry}
          end
          renew(account)
        end
        saveAll()
        if isGranted then return {1, slowest.wait, 0, 0, 0, now, slowest.rule, 0} end
        return {0, slowest.wait, comeBack, isAboutKey and 1 or 0, held, now, slowest.rule, slowest.room}
        """#
}
