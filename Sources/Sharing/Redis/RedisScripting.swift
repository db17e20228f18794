import Platform

/// Runs one script on a server: it logs in, loads the script, and follows a cluster to the node that has the keys.
final class RedisScripting {
    struct Answer {
        let value: RESP
        let askedAt: Duration
        /// How long the command before took.
        let usualTrip: Duration
    }

    typealias Reply = (Result<Answer, StoreError>) -> Void

    /// The errors of a server that is starting, overloaded or between roles.
    private static let passingErrors = [
        "LOADING", "BUSY", "TRYAGAIN", "MASTERDOWN", "CLUSTERDOWN", "READONLY", "OOM", "MISCONF", "NOREPLICAS",
        "NOSCRIPT", "MOVED", "ASK", "ERR max number",
    ]
    private static let mostDetours = 5

    private let location: RedisLocation
    private let source: String
    private let loop: EventLoop
    /// The node in use, and behind it the others that are known.
    private var nodes: [RedisLocation.Endpoint]
    private var connection: RedisConnection?
    /// What the server calls the script, once the connection is ready.
    private var digest: [UInt8]?
    private var lastTrip = Duration.zero

    init(_ source: String, at location: RedisLocation, on loop: EventLoop) {
        self.source = source
        self.location = location
        self.loop = loop
        nodes = [location.endpoint]
    }

    var isReady: Bool { digest != nil && connection?.hasFailed == false }

    /// Runs the script, which must do no harm if it is run twice. An error of the script's own is an answer.
    func run(_ arguments: [[UInt8]], then reply: @escaping Reply) {
        run(arguments, detours: 0, isAsking: false, then: reply)
    }

    private func run(_ arguments: [[UInt8]], detours: Int, isAsking: Bool, then reply: @escaping Reply) {
        guard isReady, let digest, let connection else {
            return connect(orFail: reply) { [self] in run(arguments, detours: detours, isAsking: isAsking, then: reply)
            }
        }
        if isAsking { connection.call(Self.words("ASKING")) { _ in } }
        let (askedAt, usualTrip) = (loop.now, lastTrip)
        call([Array("EVALSHA".utf8), digest] + arguments) { [self] result in
            let error: StoreError
            switch result {
            case .success(.error(let text)) where !text.hasPrefix("PACE") && !text.hasPrefix("WRONGTYPE"):
                if detours < Self.mostDetours, let node = node(namedIn: text) {
                    (nodes, self.digest) = ([node] + nodes.filter { $0 != node }, nil)
                    return run(arguments, detours: detours + 1, isAsking: text.hasPrefix("ASK"), then: reply)
                }
                error = explain(text)
            case .success(let value):
                return reply(.success(Answer(value: value, askedAt: askedAt, usualTrip: usualTrip)))
            case .failure(let failure): error = failure
            }
            // The server may have restarted or dropped its scripts, or an answer have been lost. That is no outage yet.
            guard error.isPassing, detours == 0, connection === self.connection else { return reply(.failure(error)) }
            self.digest = nil
            run(arguments, detours: 1, isAsking: false, then: reply)
        }
    }

    private func connect(orFail reply: @escaping Reply, then next: @escaping () -> Void) {
        (connection, digest) = (RedisConnection(to: nodes[0], on: loop), nil)
        var steps: [[[UInt8]]] = []
        if !location.password.isEmpty || !location.user.isEmpty {
            steps.append(Self.words("AUTH") + (location.user.isEmpty ? [] : [location.user]) + [location.password])
        }
        if location.database != 0 { steps.append(Self.words("SELECT", "\(location.database)")) }
        let load = Self.words("SCRIPT", "LOAD", source)
        let fail = { (error: StoreError) in reply(.failure(error)) }
        perform(steps[...] + [load], orFail: fail) { [self] in
            learnOtherNodes()
            next()
        }
    }

    /// Asks a cluster for its nodes, so that one of them can be tried if this one fails. Nothing waits for the answer.
    /// A single server answers with an error, and so does one that does not allow the question.
    private func learnOtherNodes() {
        guard case .host = location.endpoint, location.database == 0 else { return }
        connection?.call(Self.words("CLUSTER", "NODES")) { [self] result in
            guard case .success(.text(let list)) = result else { return }
            // Each line begins like `ID host:port@busPort myself,master`.
            for line in String(decoding: list, as: UTF8.self).split(separator: "\n") {
                let words = line.split(separator: " ")
                guard words.count > 2, !words[2].hasPrefix("myself"),
                    let node = node(at: words[1].prefix { $0 != "@" }),
                    !nodes.contains(node)
                else { continue }
                nodes.append(node)
            }
        }
    }

    /// Sends commands one after the other. The answer to the last is the digest.
    private func perform(
        _ commands: ArraySlice<[[UInt8]]>, orFail fail: @escaping (StoreError) -> Void, then next: @escaping () -> Void
    ) {
        guard let command = commands.first else { return next() }
        let isLogin = command[0] == Array("AUTH".utf8)
        call(command) { [self] result in
            switch result {
            case .failure(let error):
                nodes.append(nodes.removeFirst())
                return fail(error)
            case .success(.error(let text)) where !isLogin && text.hasPrefix("ERR unknown command"):
                return askForRole(after: explain(text), then: fail)
            // A user who has no password here is the default user, as for redis-cli.
            case .success(.error(let text)) where !isLogin || !location.password.isEmpty:
                // A server repeats the arguments of a command that it does not know, each in quotes.
                return fail(explain(isLogin ? String(text.prefix { $0 != "'" && $0 != "`" }) : text))
            case .success(.text(let name)) where commands.count == 1: digest = name
            case .success where commands.count == 1: return fail(.senseless(location.description))
            case .success: break
            }
            perform(commands.dropFirst(), orFail: fail, then: next)
        }
    }

    private func askForRole(after error: StoreError, then fail: @escaping (StoreError) -> Void) {
        call(Self.words("ROLE")) { [self] result in
            guard case .success(.array(let role)) = result, role.first == .text(Array("sentinel".utf8)) else {
                return fail(error)
            }
            fail(
                .lasting("\(location.description) is a Sentinel, which keeps no data; name the master's host and port"))
        }
    }

    private func call(_ words: [[UInt8]], then reply: @escaping (Result<RESP, StoreError>) -> Void) {
        let began = loop.now
        connection?.call(words) { [self] result in
            lastTrip = loop.now - began
            reply(
                result.mapError { StoreError(reason: "\(location.description): \($0.reason)", isPassing: $0.isPassing) }
            )
        }
    }

    /// Reads `MOVED 3999 host:port`.
    private func node(namedIn error: String) -> RedisLocation.Endpoint? {
        let words = error.split(separator: " ")
        return words.count == 3 && ["MOVED", "ASK"].contains(words[0]) ? node(at: words[2]) : nil
    }

    /// Reads `host:port`. An empty host is that of the node in use.
    private func node(at address: Substring) -> RedisLocation.Endpoint? {
        guard let colon = address.lastIndex(of: ":"), let port = Int(address[colon...].dropFirst()), port > 0 else {
            return nil
        }
        if colon == address.startIndex, case .host(let host, _) = nodes[0] { return .host(host, port: port) }
        return .host(String(address[..<colon]), port: port)
    }

    private func explain(_ error: String) -> StoreError {
        if error.hasPrefix("NOAUTH") {
            return .lasting("\(location.description) wants a password; set PACE_REDIS_PASSWORD")
        }
        // Redis 6 wraps what a script meets: "ERR Error running script ...: -OOM command not allowed".
        let wrapped = error.split(separator: " ").filter { $0.first == "-" }.map { $0.dropFirst() }
        let isPassing = Self.passingErrors.contains { error.hasPrefix($0) || wrapped.contains($0[...]) }
        return StoreError(reason: "\(location.description): \(error)", isPassing: isPassing)
    }

    private static func words(_ words: String...) -> [[UInt8]] {
        words.map { Array($0.utf8) }
    }
}
