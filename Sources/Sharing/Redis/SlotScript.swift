import Units

/// The Lua script that hands out the slots of a name, by the rules of `SlotStore`.
///
/// `KEYS[1]` holds the text that pace-formats(5) describes. The arguments are the caller, the highest slot that it wants
/// or 0, whether it joins the queue, and the slots that it keeps. The answer is the granted slot or 0, the number of
/// waiters ahead, and the lost slots. Without arguments, the answer is the number of waiters and the slots in use.
enum SlotScript {
    static let lease = Time.seconds(14)
    /// A waiter that has been silent for this long is forgotten, even if no slot has come free.
    private static let longestAbsence = Time.seconds(600)

    static func arguments(for request: SlotRequest, of caller: Int) -> [String] {
        ([caller, request.highestWanted ?? 0, request.joinsQueue ? 1 : 0] + request.kept).map(String.init)
    }

    static let source = #"""
        if redis.replicate_commands then redis.replicate_commands() end
        local lease, silence = \#(lease.wholeSeconds * 1000), \#(SlotRequest.longestSilence.wholeSeconds * 1000)
        local clock = redis.call('TIME')
        local now = clock[1] * 1000 + math.floor(clock[2] / 1000)
        local header = 'pace-slots 1\n'
        local before = redis.call('GET', KEYS[1]) or header
        if before:sub(1, #header) ~= header then
          return redis.error_reply(before:match('^pace%-slots %d+\n') and '\#(TurnScript.newer)' or '\#(TurnScript.damaged)')
        end

        -- A time that lies ahead comes from a clock that has been set back.
        local holders, queue = {}, {}
        for line in before:sub(#header + 1):gmatch('[^\n]+') do
          local kind, caller, slot, seen = line:match('^(%a+) (%d+) (%d+) (%d+)$')
          if kind ~= 'holds' and kind ~= 'waits' then return redis.error_reply('\#(TurnScript.damaged)') end
          local entry = {caller = caller, slot = tonumber(slot), seen = math.min(tonumber(seen), now)}
          if kind == 'holds' and now - entry.seen < lease then holders[entry.slot] = entry end
          if kind == 'waits' and now - entry.seen < \#(longestAbsence.wholeSeconds * 1000) then table.insert(queue, entry) end
        end

        if #ARGV == 0 then
          local answer = {0}
          for _, waiter in ipairs(queue) do answer[1] = answer[1] + (now - waiter.seen < silence and 1 or 0) end
          for slot in pairs(holders) do table.insert(answer, slot) end
          return answer
        end

        local caller, highest, answer = ARGV[1], tonumber(ARGV[2]), {0, 0}
        for slot, holder in pairs(holders) do
          if holder.caller == caller then holders[slot] = nil end
        end
        for index = 4, #ARGV do
          local slot = tonumber(ARGV[index])
          if holders[slot] then table.insert(answer, slot) else holders[slot] = {caller = caller, slot = slot, seen = now} end
        end

        local place = #queue + 1
        for index, waiter in ipairs(queue) do
          if waiter.caller == caller then place = index end
        end
        answer[2] = place - 1
        local function isKeptForAnother(slot)
          for index = 1, place - 1 do
            local waiter = queue[index]
            if not waiter.isServed and waiter.slot >= slot then
              waiter.isServed, waiter.isGone = true, now - waiter.seen >= silence
              if not waiter.isGone then return true end
            end
          end
        end
        for slot = 1, highest do
          if not holders[slot] and not isKeptForAnother(slot) then
            answer[1], holders[slot] = slot, {caller = caller, slot = slot, seen = now}
            break
          end
        end
        local waits = highest > 0 and answer[1] == 0 and ARGV[3] == '1'
        queue[place] = {caller = caller, slot = highest, seen = now, isGone = not waits}

        local lines = {header}
        local function write(kind, entry)
          table.insert(lines, string.format('%s %s %d %.0f\n', kind, entry.caller, entry.slot, entry.seen))
        end
        for _, holder in pairs(holders) do write('holds', holder) end
        for _, waiter in ipairs(queue) do
          if not waiter.isGone then write('waits', waiter) end
        end
        redis.call('SET', KEYS[1], table.concat(lines), 'PX', #lines > 1 and lease or 1)
        return answer
        """#
}
