import Platform

/// Keeps each account of a name under a Redis key. One atomic script decides on every request, by the server's clock.
package final class RedisStore: TurnStore {
    /// A script that reads or deletes one page of the name's accounts. It returns the cursor of the next page, the
    /// server's time, and the Redis key and text of each account that it read.
    private static let surveySource = """
        if redis.replicate_commands then redis.replicate_commands() end
        local page, clock = redis.call('SCAN', ARGV[1], 'MATCH', ARGV[2], 'COUNT', 200), redis.call('TIME')
        local answer = {page[1], clock[1] * 1000000 + clock[2]}
        if ARGV[1] == '0' then table.insert(page[2], KEYS[1]) end
        for _, key in ipairs(page[2]) do
          local text = ARGV[3] == 'reset' and redis.call('DEL', key) and '' or redis.call('GET', key) or ''
          if text ~= '' then table.insert(answer, {key, text}) end
        end
        return answer
        """

    package let description: String
    private let keys: RedisKeys
    private let script: RedisScripting
    private let surveyScript: RedisScripting

    package init(_ location: RedisLocation, name: [UInt8], on loop: EventLoop) {
        description = location.description
        keys = RedisKeys(name: name)
        script = RedisScripting(TurnScript.source, at: location, on: loop)
        surveyScript = RedisScripting(Self.surveySource, at: location, on: loop)
    }

    package func ask(_ request: TurnRequest, then reply: @escaping (Result<TurnReply, StoreError>) -> Void) {
        guard !request.isOnlyHandBack || script.isReady else { return reply(.failure(.passing("not connected"))) }
        let arguments = TurnScript.arguments(for: request).map { Array($0.utf8) }
        func run(withOldPart: Bool) {
            let names = keys.all(for: request.key, withOldPart: withOldPart)
            script.run([Array("\(names.count)".utf8)] + names + arguments, isRepeatable: !request.isRefund) {
                [self] result in
                // While a cluster moves a slot, it refuses a script with several keys if one of them does not exist.
                if withOldPart, case .failure(let error) = result,
                    error.reason.split(separator: " ").contains("TRYAGAIN")
                {
                    return run(withOldPart: false)
                }
                reply(result.flatMap { interpret($0, to: request) })
            }
        }
        run(withOldPart: true)
    }

    package func survey(resets: Bool, then reply: @escaping (Result<Survey, StoreError>) -> Void) {
        let pattern = keys.prefix.flatMap { $0.isOne(of: #"*?[]\"#) ? [.backslash, $0] : [$0] } + "*".utf8
        // The items are collected by their Redis keys, because a scan may return a key twice.
        var items: [[UInt8]: Survey.Item] = [:]
        let action = Array((resets ? "reset" : "status").utf8)
        func scan(from cursor: [UInt8]) {
            surveyScript.run([Array("1".utf8), keys.general, cursor, pattern, action]) { [self] result in
                do throws(StoreError) {
                    let next = try take(result.get().value, into: &items)
                    if next == Array("0".utf8) {
                        reply(.success(Survey(items: Array(items.values))))
                    } else {
                        scan(from: next)
                    }
                } catch {
                    reply(.failure(error))
                }
            }
        }
        scan(from: Array("0".utf8))
    }

    /// Adds the accounts on one page of a survey to `items`, and returns the cursor of the next page.
    private func take(_ page: RESP, into items: inout [[UInt8]: Survey.Item]) throws(StoreError) -> [UInt8] {
        if case .error = page { throw fault(isNewer: false) }
        guard case .array(let parts) = page, parts.count >= 2, case .text(let cursor) = parts[0],
            case .integer(let now) = parts[1]
        else { throw .senseless(description) }
        for case .array(let pair) in parts {
            guard case .text(let name) = pair.first, case .text(let bytes) = pair.last else {
                throw .senseless(description)
            }
            do {
                let state = try AccountText(parsing: bytes, hasClock: false).state
                let suffix = name.dropFirst(keys.prefix.count)
                let key = suffix.isEmpty ? nil : String(decoding: suffix, as: UTF8.self)
                items[name] = Survey.Item(key: key, state: state, now: now)
            } catch {
                throw fault(isNewer: error == .newer)
            }
        }
        return cursor
    }

    private func interpret(_ answer: RedisScripting.Answer, to request: TurnRequest) -> Result<TurnReply, StoreError> {
        if case .error(let error) = answer.value { return .failure(fault(isNewer: error.hasPrefix(TurnScript.newer))) }
        guard let decision = TurnScript.decision(in: answer.value, accounts: request.rules.count) else {
            return .failure(.senseless(description))
        }
        return .success(TurnReply(decision: decision, askedAt: answer.askedAt, usualTrip: answer.usualTrip))
    }

    private func fault(isNewer: Bool) -> StoreError {
        let place = "\(description): the key '\(String(systemBytes: keys.general))', or a related key,"
        return isNewer ? .newer(place) : .damaged(place, removal: "use 'pace ctl --share NAME reset'")
    }
}
