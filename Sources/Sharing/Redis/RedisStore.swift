import Platform

/// Keeps each account of a name under a Redis key, where one atomic script decides on the server's clock.
package final class RedisStore: TurnStore {
    /// Answers with the next cursor, the time, and the keys and texts of a page of the name's accounts.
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
    /// Whether the user may touch only the name's first key, as was enough for the first release.
    private var isConfined = false

    package init(_ location: RedisLocation, name: [UInt8], on loop: EventLoop) {
        (description, keys) = (location.description, RedisKeys(name: name))
        script = RedisScripting(TurnScript.source, at: location, on: loop)
        surveyScript = RedisScripting(Self.surveySource, at: location, on: loop)
    }

    package func ask(_ request: TurnRequest, then reply: @escaping (Result<TurnReply, StoreError>) -> Void) {
        ask(request, isConfined: isConfined, then: reply)
    }

    /// A request that needs only the first key makes do with that if the others are denied, or are moving to another node.
    private func ask(
        _ request: TurnRequest, isConfined: Bool, then reply: @escaping (Result<TurnReply, StoreError>) -> Void
    ) {
        guard !request.isOnlyHandBack || script.isReady else { return reply(.failure(.passing("not connected"))) }
        let isPlain = request.key == nil && request.hold == 0 && request.rules[Account.beside.rawValue].isEmpty
        let names = request.accounts.prefix(isPlain && isConfined ? 1 : .max).map { keys.key(of: $0, request.key) }
        script.run([Array("\(names.count)".utf8)] + names + TurnScript.arguments(for: request).map { Array($0.utf8) }) {
            [self] result in
            if isPlain, !isConfined, case .failure(let error) = result,
                let code = error.reason.split(separator: " ").first(where: { $0 == "NOPERM" || $0 == "TRYAGAIN" })
            {
                self.isConfined = code == "NOPERM"
                return ask(request, isConfined: true, then: reply)
            }
            reply(result.flatMap(interpret))
        }
    }

    package func survey(resets: Bool, then reply: @escaping (Result<Survey, StoreError>) -> Void) {
        let pattern = keys.beside.flatMap { $0.isOne(of: #"*?[]\"#) ? [.backslash, $0] : [$0] } + "*".utf8
        // A scan may bring a key twice.
        var items: [[UInt8]: Survey.Item] = [:]
        func go(on cursor: [UInt8]) {
            surveyScript.run([Array("1".utf8), keys.turns, cursor, pattern, Array((resets ? "reset" : "status").utf8)])
            { [self] result in
                do throws(StoreError) {
                    let next = try take(result.get().value, into: &items)
                    if next == Array("0".utf8) {
                        reply(.success(Survey(items: Array(items.values))))
                    } else {
                        go(on: next)
                    }
                } catch {
                    reply(.failure(error))
                }
            }
        }
        go(on: Array("0".utf8))
    }

    /// Takes a page of a survey, and returns the next cursor.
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
                let state = try AccountText(parsing: bytes, of: name == keys.turns ? .turns : .beside, hasClock: false)
                    .state
                let key =
                    name.count > keys.beside.count
                    ? String(decoding: name.dropFirst(keys.beside.count), as: UTF8.self) : nil
                items[name] = Survey.Item(key: key, state: state, now: now)
            } catch {
                throw fault(isNewer: error == .newer)
            }
        }
        return cursor
    }

    private func interpret(_ answer: RedisScripting.Answer) -> Result<TurnReply, StoreError> {
        if case .error(let error) = answer.value { return .failure(fault(isNewer: error.hasPrefix(TurnScript.newer))) }
        guard let decision = TurnScript.decision(in: answer.value) else { return .failure(.senseless(description)) }
        return .success(TurnReply(decision: decision, askedAt: answer.askedAt, usualTrip: answer.usualTrip))
    }

    private func fault(isNewer: Bool) -> StoreError {
        let place = "\(description): the key '\(String(systemBytes: keys.turns))', or one beside it,"
        return isNewer ? .newer(place) : .damaged(place, removal: "use 'pace ctl --share NAME reset'")
    }
}
