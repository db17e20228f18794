import Platform
import Units

/// Runs one Lua script on a Redis server. It logs in, loads the script, and follows a cluster's redirections to the
/// node that has the keys.
final class RedisScripting {
    /// The value that the script returned, with the timing of the call.
    struct Answer {
        let value: RESP
        let askedAt: Time
        /// How long the server took to answer the previous command.
        let usualTrip: Time
    }

    typealias Reply = (Result<Answer, StoreError>) -> Void

    /// The errors after which another try may succeed, because the server is starting, overloaded or changing its role.
    private static let passingErrors = [
        "LOADING", "BUSY", "TRYAGAIN", "MASTERDOWN", "CLUSTERDOWN", "READONLY", "OOM", "MISCONF", "NOREPLICAS",
        "NOSCRIPT", "MOVED", "ASK", "ERR max number",
    ]
    private static let mostRedirections = 5

    private let location: RedisLocation
    private let source: String
    private let loop: EventLoop
    /// The known nodes. The first is the one in use.
    private var nodes: [RedisLocation.Endpoint]
    private var connection: RedisConnection?
    /// The SHA-1 digest by which the server knows the script. It is `nil` until the script has been loaded.
    private var digest: [UInt8]?
    private var lastTrip = Time.zero

    init(_ source: String, at location: RedisLocation, on loop: EventLoop) {
        self.source = source
        self.location = location
        self.loop = loop
        nodes = [location.endpoint]
    }

    var isReady: Bool { digest != nil && connection?.hasFailed == false }

    /// Runs the script. An error that the script itself returns, or a key of the wrong type, is passed to `reply` as an
    /// answer.
    /// - Parameter isRepeatable: Whether the call may be made again if its answer is lost.
    func run(_ arguments: [[UInt8]], isRepeatable: Bool = true, then reply: @escaping Reply) {
        run(arguments, repeats: isRepeatable ? 0 : 1, isAsking: false, then: reply)
    }

    private func run(_ arguments: [[UInt8]], repeats: Int, isAsking: Bool, then reply: @escaping Reply) {
        guard isReady, let digest, let connection else {
            connect(orFail: reply) { [self] in run(arguments, repeats: repeats, isAsking: isAsking, then: reply) }
            return
        }
        if isAsking { connection.call(Self.words("ASKING")) { _ in } }
        let askedAt = loop.now
        let usualTrip = lastTrip
        call([Array("EVALSHA".utf8), digest] + arguments) { [self] result in
            let error: StoreError
            switch result {
            case .success(.error(let text)) where !text.hasPrefix("PACE") && !text.hasPrefix("WRONGTYPE"):
                if repeats < Self.mostRedirections, let node = node(namedIn: text) {
                    nodes = [node] + nodes.filter { $0 != node }
                    self.digest = nil
                    return run(arguments, repeats: repeats + 1, isAsking: text.hasPrefix("ASK"), then: reply)
                }
                error = explain(text)
            case .success(let value):
                return reply(.success(Answer(value: value, askedAt: askedAt, usualTrip: usualTrip)))
            case .failure(let failure): error = failure
            }
            // The server may have restarted or dropped its scripts, or an answer may have been lost. One more try on a
            // new connection comes before the failure counts as an outage.
            let mayTryAgain = error.isPassing && repeats == 0 && connection === self.connection
            guard mayTryAgain else { return reply(.failure(error)) }
            self.digest = nil
            run(arguments, repeats: 1, isAsking: false, then: reply)
        }
    }

    private func connect(orFail reply: @escaping Reply, then next: @escaping () -> Void) {
        connection = RedisConnection(to: nodes[0], on: loop)
        digest = nil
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

    /// Asks a cluster for its nodes, so that another node can be tried if the current one fails. Nothing waits for the
    /// answer. An error is ignored: it comes from a server that is not in a cluster, or that forbids the command.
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

    /// Sends each command after the previous one has been answered. The last command must load the script, because its
    /// answer is kept as the digest.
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
            // If a login without a password is refused, the connection goes on as the default user, as redis-cli does.
            // Any other error is a failure.
            case .success(.error(let text)) where !isLogin || !location.password.isEmpty:
                // A server quotes the arguments of a command that it does not know. The error of a login is cut at the
                // first quote, so that the password is not shown.
                return fail(explain(isLogin ? String(text.prefix { $0 != "'" && $0 != "`" }) : text))
            case .success(.text(let name)) where commands.count == 1: digest = name
            case .success where commands.count == 1: return fail(.senseless(location.description))
            case .success: break
            }
            perform(commands.dropFirst(), orFail: fail, then: next)
        }
    }

    /// Fails with `error`, or with a clearer message if the server turns out to be a Sentinel.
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

    /// Returns the node that a redirection such as `MOVED 3999 host:port` names.
    private func node(namedIn error: String) -> RedisLocation.Endpoint? {
        let words = error.split(separator: " ")
        return words.count == 3 && ["MOVED", "ASK"].contains(words[0]) ? node(at: words[2]) : nil
    }

    /// Reads `host:port`. An empty host stands for the host of the node in use.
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
        // Redis 6 wraps an error that occurs inside a script: "ERR Error running script ...: -OOM command not allowed".
        let wrapped = error.split(separator: " ").filter { $0.first == "-" }.map { $0.dropFirst() }
        let isPassing = Self.passingErrors.contains { error.hasPrefix($0) || wrapped.contains($0[...]) }
        return StoreError(reason: "\(location.description): \(error)", isPassing: isPassing)
    }

    private static func words(_ words: String...) -> [[UInt8]] {
        words.map { Array($0.utf8) }
    }
}
