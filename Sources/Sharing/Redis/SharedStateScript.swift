/// The part of `TurnScript` that does in Lua what `SharedState` does. Most functions have the name of the Swift method
/// that explains them.
enum SharedStateScript {
    static let source = #"""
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
}
