/// The part of `TurnScript` that reads and writes accounts in Lua, in the format of `AccountText`.
enum AccountTextScript {
    static let source = #"""
        -- Adds one stored line to the account. Returns false or nil if the line is damaged.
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
        -- Returns the account under a Redis key. If its text cannot be read, returns nil and an error code.
        local function load(key, format)
          local account = {key = key, format = format, stored = redis.call('GET', key), last = 0, hold = 0,
            entries = {}, queue = {}, receipts = {}, rules = {}, own = {}}
          if not account.stored then return account end
          local name, version = string.match(account.stored, '^(%S+) (%d+)\n')
          if name == format and tonumber(version) > \#(AccountText.version) then
            return nil, '\#(TurnScript.newer)'
          end
          local last, body = string.match(account.stored, '^%S+ \#(AccountText.version)\nlast (%d+)(\n.-)end\n$')
          if name ~= format or not last or string.sub(body, -1) ~= '\n' then
            return nil, '\#(TurnScript.damaged)'
          end
          for line in string.gmatch(string.sub(body, 2), '([^\n]*)\n') do
            if not parseLine(account, line) then return nil, '\#(TurnScript.damaged)' end
          end
          account.last = tonumber(last)
          return account
        end
        -- Stores the account if it has changed. Redis deletes the key once nothing in the account matters any more.
        local function save(account)
          local parts = {account.format, ' \#(AccountText.version)\nlast ', whole(account.last), '\n'}
          local neededUntil = math.max(account.last, account.hold)
          if account.hold > 0 then table.insert(parts, 'hold ' .. whole(account.hold) .. '\n') end
          for _, entry in ipairs(account.entries) do
            neededUntil = math.max(neededUntil, expiry(entry))
            table.insert(parts, entry.rule .. ' ' .. whole(entry.used))
            for _, mark in ipairs(entry.marks) do
              table.insert(parts, ' ' .. whole(mark.time) .. ' ' .. whole(mark.amount))
            end
            table.insert(parts, '\n')
          end
          for _, waiter in ipairs(account.queue) do
            neededUntil = math.max(neededUntil, waiter.expiry)
            table.insert(parts, 'waiter ' .. waiter.caller .. ' ' .. whole(waiter.expiry) .. '\n')
          end
          for _, receipt in ipairs(account.receipts) do
            local writtenTime = receipt.time - \#(SharedState.longestLead)
            table.insert(parts, 'waiter ' .. receipt.ticket .. ' ' .. whole(writtenTime) .. '\n')
          end
          local text = table.concat(parts) .. 'end\n'
          if text ~= account.stored and (account.stored or neededUntil > 0) then
            redis.call('SET', account.key, text, 'PX', whole(math.max(neededUntil - now, 0) / 1000 + 2))
          end
        end
        """#
}
