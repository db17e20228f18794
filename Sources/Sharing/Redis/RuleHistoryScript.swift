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
          local kind, measure, count, period, burst =
            string.match(rule, '^(%a+)(%S*) ([1-9]%d*) ([1-9]%d*) ([1-9]%d*)$')
          if kind ~= 'pace' and kind ~= 'limit' or not cost[measure] then return nil end
          local entry = {rule = rule, isLimit = kind == 'limit', isWeighed = measure ~= '', amount = cost[measure],
            count = tonumber(count), period = tonumber(period), burst = tonumber(burst), used = now, marks = {}}
          entry.refill = entry.isLimit and 0 or span(entry, entry.burst)
          entry.lifetime = math.max(entry.period, entry.refill)
          return entry.lifetime <= \#(SharedRule.largest) and entry or nil
        end
        local function expiry(entry)
          local isWeighedPace = entry.isWeighed and not entry.isLimit
          return math.max(entry.used + entry.lifetime, isWeighedPace and entry.marks[1].time or 0)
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
            if mustLeave <= 0 then return mark.time + entry.period end
          end
          return ready + entry.period
        end
        local function charge(entry, time)
          local newest = entry.marks[#entry.marks]
          local cell = math.max(math.floor(entry.period / 1000), 1)
          if not entry.isLimit then
            local burstFullAt = newest and newest.time or 0
            entry.marks = {{time = math.max(burstFullAt, time) + span(entry, entry.amount), amount = 1}}
          elseif newest and math.floor(newest.time / cell) == math.floor(time / cell) then
            newest.time = time
            newest.amount = newest.amount + entry.amount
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
        -- Tidies an entry, and returns whether the entry is still needed.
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
}
