/// The part of `TurnScript` that does in Lua what `SharedRule` and `RuleHistory` do. An `entry` is a rule with its
/// history, and is "weighed" if the rule counts bytes or units.
enum RuleHistoryScript {
    static let source = #"""
        local function span(entry, amount)
          if not entry.isWeighed then return amount * math.ceil(entry.period / entry.count) end
          return math.min(math.ceil(amount * entry.period / entry.count), \#(SharedRule.largest))
        end
        -- Returns an entry without any history, or nil if the text is not a valid rule.
        local function newEntry(rule)
          local kind, measure, count, period, burst = string.match(rule, '^(%a+)(%S*) ([1-9]%d*) ([1-9]%d*) (%S+)$')
          burst = kind == 'calendar' and 1 or tonumber(string.match(burst or '', '^[1-9]%d*$') or '')
          if kind ~= 'pace' and kind ~= 'limit' and kind ~= 'calendar' or not cost[measure] or not burst then return nil end
          local entry = {rule = rule, kind = kind, measure = measure, isLimit = kind ~= 'pace', isWeighed = measure ~= '',
            amount = cost[measure], count = tonumber(count), period = tonumber(period), burst = burst, used = now, marks = {}}
          entry.refill = entry.isLimit and 0 or span(entry, entry.burst)
          entry.lifetime = math.max(entry.period, entry.refill)
          return entry.lifetime <= \#(SharedRule.largest) and entry or nil
        end
        local function expiry(entry)
          local lastsToEnd = entry.kind == 'calendar' or entry.isWeighed and not entry.isLimit
          return math.max(entry.used + entry.lifetime, lastsToEnd and entry.marks[1].time or 0)
        end
        local function areEndsKnown(rule)
          local times = periodEnds[rule]
          return times and times[1] <= now and latest < times[#times]
        end
        local function periodEnd(entry, time)
          for _, ending in ipairs(periodEnds[entry.rule]) do if ending > time then return ending end end
        end
        local function isEndTooFar(entry)
          local clockChange = entry.period > 3600000000 and \#(RuleHistory.longestClockChange) or 0
          return entry.marks[1].time - now > 2 * entry.period + clockChange
        end
        local function needsPeriodEnds(entry)
          return entry.kind == 'calendar' and (entry.marks[1].time <= latest or isEndTooFar(entry))
        end
        local function amountUsed(limit)
          local used = 0
          for _, mark in ipairs(limit.marks) do used = used + mark.amount end
          return limit.kind == 'calendar' and limit.marks[1].time <= now and 0 or used
        end
        local function entryOpening(entry, ahead, ready)
          local capacity = entry.isLimit and entry.count or entry.burst
          local amount = entry.isWeighed and math.min(entry.amount, capacity) or ahead + 1
          if not entry.isLimit then
            local beyond = math.max(amount, 1) - entry.burst
            return math.max(entry.marks[1].time, ready) + span(entry, math.abs(beyond)) * (beyond < 0 and -1 or 1)
          end
          local mustLeave = amount - entry.count
          for _, mark in ipairs(entry.marks) do mustLeave = mustLeave + mark.amount end
          if mustLeave <= 0 then return 0 end
          for _, mark in ipairs(entry.marks) do
            mustLeave = mustLeave - mark.amount
            if mustLeave <= 0 then return mark.time + (entry.kind == 'calendar' and 0 or entry.period) end
          end
          return ready + entry.period
        end
        local function chargePace(entry, time)
          local first = table.remove(entry.marks, 1)
          local debt = math.max((first and first.time or 0) - time, 0)
          local marks = keep(entry.marks, function(mark) return mark.amount < debt end)
          if entry.measure == '-units' then table.insert(marks, {time = time, amount = debt}) end
          if #marks > \#(RuleHistory.mostDebts) then
            local oldest = table.remove(marks, 1)
            marks[1].amount = math.min(marks[1].amount, oldest.amount)
          end
          table.insert(marks, 1, {time = time + debt + span(entry, entry.amount), amount = 1})
          entry.marks = marks
        end
        local function charge(entry, time)
          local newest = entry.marks[#entry.marks]
          local cell = math.max(math.floor(entry.period / 1000), 1)
          if entry.kind == 'pace' then
            chargePace(entry, time)
          elseif entry.kind == 'calendar' then
            if not newest or entry.marks[1].time <= time then
              entry.marks = {{time = periodEnd(entry, time), amount = 0}, {time = time, amount = 0}}
            end
            entry.marks[1].amount = entry.marks[1].amount + entry.amount
          elseif newest and math.floor(newest.time / cell) == math.floor(time / cell) then
            newest.time = time
            newest.amount = newest.amount + entry.amount
          else
            table.insert(entry.marks, {time = time, amount = entry.amount})
          end
        end
        local function correct(entry, change, time)
          local first = entry.marks[1]
          if entry.kind == 'pace' and change > 0 then
            first.time = math.min(first.time + span(entry, change), now + \#(SharedRule.largest))
          elseif entry.kind == 'pace' then
            local later = keep(entry.marks, function(mark) return mark ~= first and mark.time > time end)
            local refund = span(entry, -change)
            for _, mark in ipairs(later) do refund = math.min(refund, mark.amount) end
            for _, mark in ipairs(later) do mark.amount = mark.amount - refund end
            first.time = math.max(first.time - refund, 0)
          elseif entry.kind == 'calendar' then
            if time >= entry.marks[2].time then first.amount = math.max(first.amount + change, 0) end
          else
            local mark = keep(entry.marks, function(mark) return mark.time >= time end)[1]
            if mark and mark.time - time <= entry.period / 1000 then mark.amount = math.max(mark.amount + change, 0) end
          end
        end
        -- Tidies an entry, and returns whether the entry is still needed.
        local function tidyEntry(entry)
          local isFromFuture = entry.used > latest
          if isFromFuture then entry.used = now end
          entry.marks = keep(entry.marks, function(mark)
            if entry.kind == 'calendar' then return true end
            if mark.time > latest + entry.refill and (isFromFuture or entry.isLimit or not entry.isWeighed) then
              mark.time = now + entry.refill
            end
            return not entry.isLimit or mark.time + entry.period > now
          end)
          return expiry(entry) > now
        end
        """#
}
