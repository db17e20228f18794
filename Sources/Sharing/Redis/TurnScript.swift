/// `SharedState.decide` in Lua, step for step, on the text of a `StateFile` without its line of clocks.
enum TurnScript {
    static let damaged = "PACEDAMAGED"
    static let newer = "PACENEWER"

    static func arguments(for request: TurnRequest) -> [String] {
        [
            request.caller, request.delay, request.lead, request.joinsQueue ? 1 : 0, request.trip, request.ticket ?? 0,
            request.handsBack ?? 0,
        ].map(String.init)
            + request.rules.map(\.text)
    }

    static func decision(in answer: RESP) -> Decision? {
        guard case .array(let parts) = answer, parts.count == 4, case .integer(let granted) = parts[0],
            case .integer(let wait) = parts[1], case .integer(let comeBack) = parts[2], case .text(let rule) = parts[3],
            min(wait, comeBack) >= 0
        else { return nil }
        let foreignRule = SharedRule(words: String(decoding: rule, as: UTF8.self).split(separator: " "))
        return Decision(isGranted: granted == 1, wait: wait, comeBack: comeBack, foreignRule: foreignRule)
    }

    static let source = #"""
        if redis.replicate_commands then redis.replicate_commands() end
        local clock = redis.call('TIME')
        local now = clock[1] * 1000000 + clock[2]
        local caller, delay, lead, joins = ARGV[1], tonumber(ARGV[2]), tonumber(ARGV[3]), ARGV[4] == '1'
        local trip, ticket, handsBack = tonumber(ARGV[5]), ARGV[6], ARGV[7]
        local function whole(number) return string.format('%.0f', number) end

        local function newEntry(rule)
          local kind, count, period, burst = string.match(rule, '^(%a+) ([1-9]%d*) ([1-9]%d*) ([1-9]%d*)$')
          if kind ~= 'pace' and kind ~= 'limit' then return nil end
          local entry = {rule = rule, isLimit = kind == 'limit', count = tonumber(count), period = tonumber(period),
                         burst = tonumber(burst), used = now, marks = {}}
          entry.spacing = math.ceil(entry.period / entry.count)
          entry.refill = entry.isLimit and 0 or entry.spacing * entry.burst
          entry.lifetime = math.max(entry.period, entry.refill)
          return entry.lifetime <= \#(SharedRule.largest) and entry or nil
        end

        local last, entries, queue, receipts = 0, {}, {}, {}
        local function parse(body)
          for line in string.gmatch(body, '([^\n]*)\n') do
            local who, expiry = string.match(line, '^waiter (%d+) (%d+)$')
            local rule, used, marks = string.match(line, '^(%a+ %d+ %d+ %d+) (%d+)(.*)$')
            local entry = rule and newEntry(rule)
            if who and tonumber(who) >= \#(SharedState.firstTicket) then
              table.insert(receipts, {ticket = who, time = expiry + \#(SharedState.longestLead)})
            elseif who then
              table.insert(queue, {caller = who, expiry = tonumber(expiry)})
            elseif entry then
              entry.used = tonumber(used)
              local rest = string.gsub(marks, ' (%d+) (%d+)', function(time, turns)
                table.insert(entry.marks, {time = tonumber(time), turns = tonumber(turns)})
                return ''
              end)
              if rest ~= '' or not entry.isLimit and #entry.marks ~= 1 then return false end
              table.insert(entries, entry)
            else
              return false
            end
          end
          return true
        end
        local stored = redis.call('GET', KEYS[1])
        if stored then
          local version = tonumber(string.match(stored, '^pace%-turns (%d+)\n'))
          if version and version > \#(StateFile.version) then return redis.error_reply('\#(newer) state') end
          local latest, body = string.match(stored, '^pace%-turns \#(StateFile.version)\nlast (%d+)(\n.-)end\n$')
          if not latest or string.sub(body, -1) ~= '\n' or not parse(string.sub(body, 2)) then
            return redis.error_reply('\#(damaged) state')
          end
          last = tonumber(latest)
        end

        local function keep(list, isKept)
          local kept = {}
          for _, item in ipairs(list) do if isKept(item) then table.insert(kept, item) end end
          return kept
        end
        local latest, longestWait = now + \#(SharedState.longestLead), \#(SharedState.longestNap)
        if last > latest then last, queue, receipts = now, {}, {} end
        entries = keep(entries, function(entry)
          if entry.used > latest then entry.used = now end
          entry.marks = keep(entry.marks, function(mark)
            if mark.time > latest + entry.refill then mark.time = now + entry.refill end
            return not entry.isLimit or mark.time + entry.period > now
          end)
          return entry.used + entry.lifetime > now
        end)
        for _, entry in ipairs(entries) do longestWait = math.max(longestWait, entry.lifetime) end
        longestWait = longestWait + \#(SharedState.longestTrip)
        queue = keep(queue, function(waiter) return waiter.expiry > now and waiter.expiry <= latest + longestWait end)

        local function refund(entry, time)
          for _, mark in ipairs(entry.marks) do
            if mark.time >= time then
              if not entry.isLimit then
                mark.time = math.max(mark.time - entry.spacing, 0)
              elseif mark.time - time <= entry.period / 1000 then
                mark.turns = math.max(mark.turns - 1, 0)
              end
              return
            end
          end
        end
        receipts = keep(receipts, function(receipt)
          if receipt.ticket ~= handsBack and receipt.ticket ~= ticket then return true end
          for _, entry in ipairs(entries) do
            if entry.isLimit or receipt.time == last then refund(entry, receipt.time) end
          end
        end)

        local ready, own, place = math.max(now + delay, last), {}, #queue + 1
        for index = 8, #ARGV do own[ARGV[index]] = true end
        for index, waiter in ipairs(queue) do if waiter.caller == caller then place = index end end

        local function entryOpening(entry, turn)
          if not entry.isLimit then return math.max(entry.marks[1].time, ready) + (turn - entry.burst) * entry.spacing end
          local mustLeave = turn - entry.count
          for _, mark in ipairs(entry.marks) do mustLeave = mustLeave + mark.turns end
          if mustLeave <= 0 then return 0 end
          for _, mark in ipairs(entry.marks) do
            mustLeave = mustLeave - mark.turns
            if mustLeave <= 0 then return mark.time + entry.period end
          end
          return ready + entry.period
        end
        local function opening(turn)
          local time, foreign = ready, ''
          for _, entry in ipairs(entries) do
            if own[entry.rule] then time = math.max(time, entryOpening(entry, turn)) end
          end
          for _, entry in ipairs(entries) do
            local held = math.min(entryOpening(entry, turn), entry.used + entry.lifetime)
            if held > time then time, foreign = held, entry.rule end
          end
          return time, foreign
        end
        local function charge(entry, time)
          local newest = entry.marks[#entry.marks]
          local cell = math.max(math.floor(entry.period / 1000), 1)
          if not entry.isLimit then
            entry.marks = {{time = math.max(newest and newest.time or 0, time) + entry.spacing, turns = 1}}
          elseif newest and math.floor(newest.time / cell) == math.floor(time / cell) then
            newest.time, newest.turns = time, newest.turns + 1
          else
            table.insert(entry.marks, {time = time, turns = 1})
          end
        end

        local time, foreign = opening(1)
        local ownTime = opening(place)
        local isGranted, comeBack = ticket ~= '0' and ownTime <= now + lead, 0
        if isGranted then
          local known = {}
          for _, entry in ipairs(entries) do known[entry.rule] = true end
          for index = 8, #ARGV do
            if not known[ARGV[index]] then table.insert(entries, newEntry(ARGV[index])) end
            known[ARGV[index]] = true
          end
          if queue[place] then table.remove(queue, place) end
          last = time
          if #receipts >= \#(SharedState.mostReceipts) then table.remove(receipts, 1) end
          table.insert(receipts, {ticket = ticket, time = time})
          for _, entry in ipairs(entries) do charge(entry, time) end
        elseif ticket ~= '0' then
          local nap = math.min((place - 1) * \#(SharedState.napForEachAhead), \#(SharedState.longestNap))
          comeBack = math.max(time - now - lead, math.min(ownTime - now - lead, nap), \#(SharedState.pollingInterval))
          if joins then queue[place] = {caller = caller, expiry = now + comeBack + trip + \#(SharedState.waitersGrace)} end
        end

        local parts, needed = {'pace-turns \#(StateFile.version)\nlast ', whole(last), '\n'}, last
        for _, entry in ipairs(entries) do
          if own[entry.rule] then entry.used = math.max(entry.used, last) end
          needed = math.max(needed, entry.used + entry.lifetime)
          table.insert(parts, entry.rule .. ' ' .. whole(entry.used))
          for _, mark in ipairs(entry.marks) do table.insert(parts, ' ' .. whole(mark.time) .. ' ' .. whole(mark.turns)) end
          table.insert(parts, '\n')
        end
        for _, waiter in ipairs(queue) do
          needed = math.max(needed, waiter.expiry)
          table.insert(parts, 'waiter ' .. waiter.caller .. ' ' .. whole(waiter.expiry) .. '\n')
        end
        for _, receipt in ipairs(receipts) do
          table.insert(parts, 'waiter ' .. receipt.ticket .. ' ' .. whole(receipt.time - \#(SharedState.longestLead)) .. '\n')
        end
        local text = table.concat(parts) .. 'end\n'
        if text ~= stored then redis.call('SET', KEYS[1], text, 'PX', whole(math.max(needed - now, 0) / 1000 + 2)) end
        return {isGranted and 1 or 0, time - now, comeBack, foreign}
        """#
}
