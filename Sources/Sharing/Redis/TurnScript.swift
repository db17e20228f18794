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

    static let source = [request, ruleHistory, accountText, sharedState, decision].joined(separator: "\n")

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

    private static let ruleHistory = #"""
        local function span(entry, amount)
          if not entry.isWeighed then return amount * math.ceil(entry.period / entry.count) end
          return math.min(math.ceil(amount * entry.period / entry.count), \#(SharedRule.largest))
        end
        local function newEntry(rule)
          local kind, measure, count, period, burst = string.match(rule, '^(%a+)(%S*) ([1-9]%d*) ([1-9]%d*) ([1-9]%d*)$')
          if kind ~= 'pace' and kind ~= 'limit' or not cost[measure] then return nil end
          local entry = {rule = rule, isLimit = kind == 'limit', isWeighed = measure ~= '', amount = cost[measure],
            count = tonumber(count), period = tonumber(period), burst = tonumber(burst), used = now, marks = {}}
          entry.refill = entry.isLimit and 0 or span(entry, entry.burst)
          entry.lifetime = math.max(entry.period, entry.refill)
          return entry.lifetime <= \#(SharedRule.largest) and entry or nil
        end
        local function expiry(entry)
          return math.max(entry.used + entry.lifetime, entry.isWeighed and not entry.isLimit and entry.marks[1].time or 0)
        end
        local function entryOpening(entry, ahead, ready)
          local amount = entry.isWeighed and math.min(entry.amount, entry.isLimit and entry.count or entry.burst) or ahead + 1
          if not entry.isLimit then
            local beyond = math.max(amount, 1) - entry.burst
            return math.max(entry.marks[1].time, ready) + span(entry, math.abs(beyond)) * (beyond < 0 and -1 or 1)
          end
          local mustLeave = amount - entry.count
          for _, mark in ipairs(entry.marks) do mustLeave = mustLeave + mark.amount end
          if mustLeave <= 0 then return 0 end
          for _, mark in ipairs(entry.marks) do
            mustLeave = mustLeave - mark.amount
            if mustLeave <= 0 then return mark.time + entry.period end
          end
          return ready + entry.period
        end
        local function charge(entry, time)
          local newest = entry.marks[#entry.marks]
          local cell = math.max(math.floor(entry.period / 1000), 1)
          if not entry.isLimit then
            entry.marks = {{time = math.max(newest and newest.time or 0, time) + span(entry, entry.amount), amount = 1}}
          elseif newest and math.floor(newest.time / cell) == math.floor(time / cell) then
            newest.time, newest.amount = time, newest.amount + entry.amount
          else
            table.insert(entry.marks, {time = time, amount = entry.amount})
          end
        end
        local function refund(entry, time)
          for _, mark in ipairs(entry.marks) do
            if mark.time >= time then
              if not entry.isLimit then
                mark.time = math.max(mark.time - span(entry, entry.amount), 0)
              elseif mark.time - time <= entry.period / 1000 then
                mark.amount = math.max(mark.amount - entry.amount, 0)
              end
              return
            end
          end
        end
        local function tidyEntry(entry)
          local isFromFuture = entry.used > latest
          if isFromFuture then entry.used = now end
          entry.marks = keep(entry.marks, function(mark)
            if mark.time > latest + entry.refill and (isFromFuture or entry.isLimit or not entry.isWeighed) then
              mark.time = now + entry.refill
            end
            return not entry.isLimit or mark.time + entry.period > now
          end)
          return expiry(entry) > now
        end
        """#

    private static let accountText = #"""
        local function parseLine(account, line)
          local who, time = string.match(line, '^waiter (%d+) (%d+)$')
          local rule, used, marks = string.match(line, '^(%S+ %d+ %d+ %d+) (%d+)(.*)$')
          local entry = rule and newEntry(rule)
          if who and tonumber(who) >= \#(SharedState.firstTicket) then
            table.insert(account.receipts, {ticket = who, time = time + \#(SharedState.longestLead)})
          elseif who then
            table.insert(account.queue, {caller = who, expiry = tonumber(time)})
          elseif entry then
            entry.used = tonumber(used)
            local rest = string.gsub(marks, ' (%d+) (%d+)', function(time, amount)
              table.insert(entry.marks, {time = tonumber(time), amount = tonumber(amount)})
              return ''
            end)
            table.insert(account.entries, entry)
            return rest == '' and (entry.isLimit or #entry.marks == 1)
          else
            account.hold = account.format ~= 'pace-turns' and tonumber(string.match(line, '^hold (%d+)$'))
            return account.hold
          end
          return true
        end
        -- Returns an account, or else what is wrong with it.
        local function load(key, format)
          local account = {key = key, format = format, stored = redis.call('GET', key), last = 0, hold = 0,
            entries = {}, queue = {}, receipts = {}, rules = {}, own = {}}
          if not account.stored then return account end
          local name, version = string.match(account.stored, '^(%S+) (%d+)\n')
          if name == format and tonumber(version) > \#(AccountText.version) then return nil, '\#(newer)' end
          local last, body = string.match(account.stored, '^%S+ \#(AccountText.version)\nlast (%d+)(\n.-)end\n$')
          if name ~= format or not last or string.sub(body, -1) ~= '\n' then return nil, '\#(damaged)' end
          for line in string.gmatch(string.sub(body, 2), '([^\n]*)\n') do
            if not parseLine(account, line) then return nil, '\#(damaged)' end
          end
          account.last = tonumber(last)
          return account
        end
        local function save(account)
          local parts = {account.format, ' \#(AccountText.version)\nlast ', whole(account.last), '\n'}
          local needed = math.max(account.last, account.hold)
          if account.hold > 0 then table.insert(parts, 'hold ' .. whole(account.hold) .. '\n') end
          for _, entry in ipairs(account.entries) do
            needed = math.max(needed, expiry(entry))
            table.insert(parts, entry.rule .. ' ' .. whole(entry.used))
            for _, mark in ipairs(entry.marks) do table.insert(parts, ' ' .. whole(mark.time) .. ' ' .. whole(mark.amount)) end
            table.insert(parts, '\n')
          end
          for _, waiter in ipairs(account.queue) do
            needed = math.max(needed, waiter.expiry)
            table.insert(parts, 'waiter ' .. waiter.caller .. ' ' .. whole(waiter.expiry) .. '\n')
          end
          for _, receipt in ipairs(account.receipts) do
            table.insert(parts, 'waiter ' .. receipt.ticket .. ' ' .. whole(receipt.time - \#(SharedState.longestLead)) .. '\n')
          end
          local text = table.concat(parts) .. 'end\n'
          if text ~= account.stored and (account.stored or needed > 0) then
            redis.call('SET', account.key, text, 'PX', whole(math.max(needed - now, 0) / 1000 + 2))
          end
        end
        """#

    private static let sharedState = #"""
        local function tidy(account)
          if account.last > latest then account.last, account.queue, account.receipts = now, {}, {} end
          if account.hold <= now then account.hold = 0 end
          account.entries = keep(account.entries, tidyEntry)
          local longestWait = \#(SharedState.longestNap)
          for _, entry in ipairs(account.entries) do longestWait = math.max(longestWait, entry.lifetime) end
          account.queue = keep(account.queue, function(waiter)
            return waiter.expiry > now and waiter.expiry <= latest + longestWait + \#(SharedState.longestTrip)
          end)
          account.receipts = keep(account.receipts, function(receipt)
            if receipt.ticket ~= handsBack and receipt.ticket ~= ticket then return true end
            for _, entry in ipairs(account.entries) do
              if entry.isLimit or receipt.time == account.last then refund(entry, receipt.time) end
            end
          end)
        end
        local function opening(account, ahead, ready)
          local time, foreign = ready, ''
          for _, entry in ipairs(account.entries) do
            if account.own[entry.rule] then time = math.max(time, entryOpening(entry, ahead, ready)) end
          end
          for _, entry in ipairs(account.entries) do
            local held = math.min(entryOpening(entry, ahead, ready), expiry(entry))
            if held > time then time, foreign = held, entry.rule end
          end
          return time, foreign
        end
        local function prospect(account)
          local ready, ahead = math.max(now + delay, account.last, account.hold), #account.queue
          for index, waiter in ipairs(account.queue) do if waiter.caller == caller then ahead = index - 1 end end
          local time, foreign = opening(account, 0, ready)
          local ownTime = opening(account, ahead, ready)
          local nap = math.min(ahead * \#(SharedState.napForEachAhead), \#(SharedState.longestNap))
          if ahead > 0 and #keep(account.entries, function(entry) return entry.isWeighed and entry.amount > 0 end) > 0 then
            nap = math.min(math.max(account.queue[ahead].expiry - \#(SharedState.waitersGrace) - now, 1), \#(SharedState.longestNap))
            ownTime = math.max(ownTime, now + lead + nap)
          end
          return {wait = time - now, isOpen = ownTime <= now + lead, hold = math.max(account.hold - now, 0), foreign = foreign,
            comeBack = math.max(time - now - lead, math.min(ownTime - now - lead, nap)), place = ahead + 1}
        end
        local function grant(account, time)
          local known = {}
          for _, entry in ipairs(account.entries) do known[entry.rule] = true end
          for _, rule in ipairs(account.rules) do
            if not known[rule] then table.insert(account.entries, newEntry(rule)) end
            known[rule] = true
          end
          account.queue = keep(account.queue, function(waiter) return waiter.caller ~= caller end)
          if #account.entries == 0 then return end
          account.last = time
          if #account.receipts >= \#(SharedState.mostReceipts) then table.remove(account.receipts, 1) end
          table.insert(account.receipts, {ticket = ticket, time = time})
          for _, entry in ipairs(account.entries) do charge(entry, time) end
        end
        local function renew(account)
          for _, entry in ipairs(account.entries) do
            if account.own[entry.rule] then entry.used = math.max(entry.used, account.last) end
          end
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
