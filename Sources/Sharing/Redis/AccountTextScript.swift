/// The part of `TurnScript` that reads and writes accounts in Lua, in the format of `AccountText`.
enum AccountTextScript {
    static let source = #"""
        -- Adds one stored line to the account. Returns false or nil if the line is damaged.
        local function parseLine(account, line)
          local word, who, time = string.match(line, '^(%a+) (%d+) (%d+)$')
          local rule, used, marks = string.match(line, '^(%S+ %d+ %d+ %S+) (%d+)(.*)$')
          local entry = rule and newEntry(rule)
          if word == 'receipt' then
            table.insert(account.receipts, {ticket = who, time = tonumber(time)})
          elseif word == 'waiter' then
            table.insert(account.queue, {caller = who, expiry = tonumber(time)})
          elseif entry then
            entry.used = tonumber(used)
            local rest = string.gsub(marks, ' (%d+) (%d+)', function(time, amount)
              table.insert(entry.marks, {time = tonumber(time), amount = tonumber(amount)})
              return ''
            end)
            table.insert(account.entries, entry)
            return rest == '' and (entry.isLimit or #entry.marks >= 1) and (entry.kind ~= 'calendar' or #entry.marks == 2)
          else
            word, time = string.match(line, '^(%a+) (%d+)$')
            if word ~= 'hold' and word ~= 'keep' then return false end
            account[word] = tonumber(time)
          end
          return true
        end
        -- Returns the account under a Redis key. If its text cannot be read, returns nil and an error code.
        local function load(key)
          local account = {key = key, stored = redis.call('GET', key), last = 0, hold = 0, keep = 0,
            entries = {}, queue = {}, receipts = {}, rules = {}, own = {}}
          if not account.stored then return account end
          local name, version = string.match(account.stored, '^(%S+) ([1-9]%d*)\n')
          local isKnown = name == '\#(AccountText.format)' or name == '\#(AccountText.oldFormat)'
          if isKnown and tonumber(version) > \#(AccountText.version) then return nil, '\#(TurnScript.newer)' end
          local last, body = string.match(account.stored, '^%S+ %d+\nlast (%d+)(\n.-)end\n$')
          if not isKnown or not last or string.sub(body, -1) ~= '\n' then return nil, '\#(TurnScript.damaged)' end
          account.isCurrent = tonumber(version) == \#(AccountText.version)
          for line in string.gmatch(string.sub(body, 2), '([^\n]*)\n') do
            if not parseLine(account, line) then return nil, '\#(TurnScript.damaged)' end
          end
          account.last = tonumber(last)
          return account
        end
        -- Returns the time from which the account affects no decision.
        local function accountExpiry(account)
          local time = math.max(account.last, account.hold, account.keep)
          for _, entry in ipairs(account.entries) do time = math.max(time, expiry(entry)) end
          for _, waiter in ipairs(account.queue) do time = math.max(time, waiter.expiry) end
          return time
        end
        -- Stores the account if it has changed. Redis deletes the key once nothing in the account matters any more.
        local function save(account)
          local parts = {'\#(AccountText.format) \#(AccountText.version)\nlast ', whole(account.last), '\n'}
          for _, word in ipairs({'hold', 'keep'}) do
            if account[word] > 0 then table.insert(parts, word .. ' ' .. whole(account[word]) .. '\n') end
          end
          for _, entry in ipairs(account.entries) do
            table.insert(parts, entry.rule .. ' ' .. whole(entry.used))
            for _, mark in ipairs(entry.marks) do
              table.insert(parts, ' ' .. whole(mark.time) .. ' ' .. whole(mark.amount))
            end
            table.insert(parts, '\n')
          end
          for _, waiter in ipairs(account.queue) do
            table.insert(parts, 'waiter ' .. waiter.caller .. ' ' .. whole(waiter.expiry) .. '\n')
          end
          for _, receipt in ipairs(account.receipts) do
            table.insert(parts, 'receipt ' .. receipt.ticket .. ' ' .. whole(receipt.time) .. '\n')
          end
          local text = table.concat(parts) .. 'end\n'
          local neededUntil = accountExpiry(account)
          if text ~= account.stored and (account.stored or neededUntil > 0) then
            redis.call('SET', account.key, text, 'PX', whole(math.max(neededUntil - now, 0) / 1000 + 2))
          end
        end
        """#
}
