import CommandLine
import Messages
import Platform
import Records

/// Listens for `pace ctl`. The server never blocks on a client, so that a slow client cannot delay the records or
/// another client.
package final class ControlServer {
    /// Carries a command out and replies to it, or refuses it.
    package typealias Handler = (ControlCommand, _ reply: ([UInt8]) -> Void) throws -> Void

    /// The most clients that may be connected at once. A further client causes the oldest to be disconnected.
    private static let mostClients = 32

    private final class Client {
        let socket: Descriptor
        var watch: Watch?
        var received: [UInt8] = []

        init(_ socket: Descriptor) {
            self.socket = socket
        }
    }

    private let path: String
    private let loop: EventLoop
    private let handler: Handler
    private let identity: FileStatus.Identity?
    private var listening: Watch?
    private var clients: [Client] = []

    package init(path: String, on loop: EventLoop, obey: @escaping Handler) throws(Failure) {
        self.path = path
        self.loop = loop
        handler = obey
        try Self.clearStaleSocket(at: path)
        let listener = try naming("--control: \(path)") { try Socket.listen(at: path) }
        identity = try? FileStatus(path: path).identity
        listening = Watch(listener, for: .readable, on: loop, owner: self) { $0.accept(from: listener) }
        listening?.isOn = true
    }

    /// Removes the socket, unless another file has replaced it at the path.
    package func close() {
        if identity == (try? FileStatus(path: path).identity) { FileSystem.remove(path) }
    }

    private static func clearStaleSocket(at path: String) throws(Failure) {
        guard let status = try? FileStatus(path: path, followingLinks: false) else { return }
        guard status.kind == .socket else {
            throw Failure("--control: \(path) exists and is not a socket; name another path")
        }
        do {
            _ = try Socket.connect(to: path)
        } catch {
            if error == .connectionRefused { return FileSystem.remove(path) }
        }
        throw Failure("--control: \(path) is in use by another process; name another path")
    }

    private func accept(from listener: Descriptor) {
        guard let socket = Socket.accept(from: listener) else {
            // Most likely no descriptors are left, so the oldest client is disconnected to free one.
            return clients.removeFirst(min(clients.count, 1))
        }
        if clients.count == Self.mostClients { clients.removeFirst() }
        let client = Client(socket)
        client.watch = Watch(socket, for: .readable, on: loop, owner: client) { [self] in listen(to: $0) }
        client.watch?.isOn = true
        clients.append(client)
    }

    private func listen(to client: Client) {
        let bytes: [UInt8]
        do {
            guard let some = try client.socket.read(upTo: ControlCommand.longestLine) else { return }
            bytes = some
        } catch {
            bytes = []
        }
        client.received += bytes
        let line = client.received.prefix { $0 != .newline }
        let isComplete = line.count < client.received.count
        guard isComplete || bytes.isEmpty || line.count > ControlCommand.longestLine else { return }
        clients.removeAll { $0 === client }
        guard isComplete else { return }
        // An answer is far smaller than a socket's buffer, so a single write sends all of it.
        func answer(_ status: ExitStatus, _ text: [UInt8]) {
            _ = (Array("\(status.rawValue)\n".utf8) + text).withUnsafeBytes { try? client.socket.write($0) }
        }
        do {
            try handler(ControlCommand(line: line)) { answer(.success, $0) }
        } catch {
            answer(Failure(error).status, Array(Failure(error).message.utf8))
        }
    }
}
