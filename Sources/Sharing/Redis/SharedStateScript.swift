/// The part of `TurnScript` that does in Lua what `SharedState` does. Most functions have the name of the Swift method
/// that explains them.
enum SharedStateScript {
    static let source = #"""
        -- Forgets what has expired, refunds the turn that the request hands back or asks for again, and applies a correction.
        local function tidy(account)
          if account.last > latest then
            account.last = now
            account.queue = {}
            account.receipts = {}
          end
          if account.hold <= now then account.hold = 0 end
          if account.keep <= now then account.keep = 0 end
          account.entries = keep(account.entries, tidyEntry)
          local longestWait = \#(SharedState.longestNap)
          for _, entry in ipairs(account.entries) do longestWait = math.max(longestWait, entry.lifetime) end
          account.queue = keep(account.queue, function(waiter)
            return waiter.expiry > now and waiter.expiry <= latest + longestWait + \#(SharedState.longestTrip)
          end)
          account.receipts = keep(account.receipts, function(receipt)
            if receipt.ticket ~= handsBack and receipt.ticket ~= ticket then return true end
            for _, entry in ipairs(account.entries) do
              if entry.isLimit or receipt.time == account.last then correct(entry, -entry.amount, receipt.time) end
            end
          end)
          for _, entry in ipairs(account.entries) do
            if entry.measure == '-units' and correction.time > 0 then
              correct(entry, correction.units, correction.time)
            elseif correction.isWholeRefund and entry.isLimit then
              correct(entry, -entry.amount, correction.time)
            end
          end
        end
        local function outlast(account, length)
          if length > 0 and accountExpiry(account) < now + length then account.keep = now + 2 * length end
        end
        local function takeOver(account, other)
          account.last = math.max(account.last, other.last)
          account.hold = other.hold
          for _, entry in ipairs(other.entries) do table.insert(account.entries, entry) end
        end
        local function calendarInNeed(account)
          local known = {}
          for _, entry in ipairs(account.entries) do
            known[entry.rule] = true
            if needsPeriodEnds(entry) and not areEndsKnown(entry.rule) then return entry.rule end
          end
          for _, rule in ipairs(account.rules) do
            if not known[rule] and newEntry(rule).kind == 'calendar' and not areEndsKnown(rule) then return rule end
          end
        end
        local function cutPeriods(account)
          for _, entry in ipairs(account.entries) do
            if entry.kind == 'calendar' and isEndTooFar(entry) then
              entry.marks[1].time = periodEnd(entry, now)
              entry.marks[2].time = 0
            end
          end
        end
        local function opening(account, ahead, ready)
          local time = ready
          local rule = ''
          for _, isOwn in ipairs({true, false}) do
            for _, entry in ipairs(account.entries) do
              local entryTime = math.min(entryOpening(entry, ahead, ready), isOwn and math.huge or expiry(entry))
              local isItsPass = isOwn == (account.own[entry.rule] == true)
              if isItsPass and entryTime > time then time, rule = entryTime, entry.rule end
            end
          end
          return time, rule
        end
        local function prospect(account)
          local ready = math.max(now + delay, account.last, account.hold)
          local ahead = #account.queue
          for index, waiter in ipairs(account.queue) do if waiter.caller == caller then ahead = index - 1 end end
          local time, rule = opening(account, 0, ready)
          local timeBehindQueue = opening(account, ahead, ready)
          local nap = math.min(ahead * \#(SharedState.napForEachAhead), \#(SharedState.longestNap))
          local weighed = keep(account.entries, function(entry) return entry.isWeighed and entry.amount > 0 end)
          if ahead > 0 and #weighed > 0 then
            local previousAsksAt = account.queue[ahead].expiry - \#(SharedState.waitersGrace)
            nap = math.min(math.max(previousAsksAt - now, 1), \#(SharedState.longestNap))
            timeBehindQueue = math.max(timeBehindQueue, now + lead + nap)
          end
          local room = 0
          for _, entry in ipairs(account.entries) do
            if entry.rule == rule and entry.isLimit then room = math.max(entry.count - amountUsed(entry), 0) end
          end
          return {
            room = room,
            wait = time - now,
            isOpen = timeBehindQueue <= now + lead,
            comeBack = math.max(time - now - lead, math.min(timeBehindQueue - now - lead, nap)),
            hold = math.max(account.hold - now, 0),
            rule = rule,
            place = ahead + 1}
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
}
