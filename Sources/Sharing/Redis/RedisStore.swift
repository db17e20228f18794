import Platform

/// Keeps each name's state under a Redis key, where one atomic script decides on the server's clock.
package final class RedisStore: TurnStore {
    private typealias Reply = (Result<TurnReply, StoreError>) -> Void

    /// The errors of a server that is starting, overloaded or between roles.
    private static let passingErrors = [
        "LOADING", "BUSY", "TRYAGAIN", "MASTERDOWN", "READONLY", "OOM", "MISCONF", "NOREPLICAS", "NOSCRIPT",
        "ERR max number",
    ]

    private let location: RedisLocation
    private let key: [UInt8]
    private let loop: EventLoop
    private var connection: RedisConnection?
    /// What the server calls the script, once the connection is ready.
    private var digest: [UInt8]?

    package init(_ location: RedisLocation, name: [UInt8], on loop: EventLoop) {
        self.location = location
        self.loop = loop
        key = "pace:".utf8 + name
    }

    package var description: String { location.description }

    package func ask(_ request: TurnRequest, then reply: @escaping (Result<TurnReply, StoreError>) -> Void) {
        guard let digest, connection?.hasFailed == false else { return connect(for: request, then: reply) }
        run(digest, for: request) { [self] result in
            // The server may have restarted, or dropped its scripts, since the last turn. That is no outage yet.
            if case .failure(let error) = result, error.isPassing {
                connect(for: request, then: reply)
            } else {
                reply(result)
            }
        }
    }

    private func connect(for request: TurnRequest, then reply: @escaping Reply) {
        (connection, digest) = (RedisConnection(host: location.host, port: location.port, on: loop), nil)
        var steps: [[[UInt8]]] = []
        if !location.password.isEmpty {
            steps.append([Array("AUTH".utf8), location.user, location.password].filter { !$0.isEmpty })
        }
        if location.database != 0 { steps.append(Self.words("SELECT", "\(location.database)")) }
        perform(steps[...] + [Self.words("SCRIPT", "LOAD", TurnScript.source)], orFail: reply) { [self] answer in
            guard case .text(let digest) = answer else { return reply(.failure(unexpected)) }
            self.digest = digest
            run(digest, for: request, then: reply)
        }
    }

    private func run(_ digest: [UInt8], for request: TurnRequest, then reply: @escaping Reply) {
        let arguments = TurnScript.arguments(for: request).map { Array($0.utf8) }
        let askedAt = loop.now
        perform([[Array("EVALSHA".utf8), digest, Array("1".utf8), key] + arguments], orFail: reply) { [self] answer in
            reply(
                TurnScript.decision(in: answer).map { .success(TurnReply(decision: $0, askedAt: askedAt)) }
                    ?? .failure(unexpected))
        }
    }

    /// Sends commands one after the other, and hands on the answer to the last.
    private func perform(
        _ commands: ArraySlice<[[UInt8]]>, orFail reply: @escaping Reply, then next: @escaping (RESP) -> Void
    ) {
        connection?.call(commands[commands.startIndex]) { [self] result in
            switch result {
            case .failure(let error):
                reply(.failure(StoreError(reason: "\(description): \(error.reason)", isPassing: error.isPassing)))
            case .success(.error(let text)): reply(.failure(explain(text)))
            case .success(let answer):
                if commands.count == 1 {
                    next(answer)
                } else {
                    perform(commands.dropFirst(), orFail: reply, then: next)
                }
            }
        }
    }

    private var unexpected: StoreError { .lasting("\(description): the server's answer makes no sense") }

    private func explain(_ error: String) -> StoreError {
        let place = "\(description): the key '\(String(systemBytes: key))'"
        if error.hasPrefix(TurnScript.newer) { return .newer(place) }
        if error.hasPrefix(TurnScript.damaged) || error.hasPrefix("WRONGTYPE") {
            return .damaged(place, removal: "delete it with DEL")
        }
        if error.hasPrefix("NOAUTH") { return .lasting("\(description) wants a password; set PACE_REDIS_PASSWORD") }
        // A server repeats the arguments of a command that it does not know, each in quotes.
        let shown = location.password.isEmpty ? error : String(error.prefix { $0 != "'" && $0 != "`" })
        return StoreError(
            reason: "\(description): \(shown)", isPassing: Self.passingErrors.contains(where: error.hasPrefix))
    }

    private static func words(_ words: String...) -> [[UInt8]] {
        words.map { Array($0.utf8) }
    }
}
