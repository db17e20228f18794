import Flow
import Platform
import Units

/// One connection to Redis. Commands are answered in the order in which they were sent. After a failure the connection
/// cannot be used again.
final class RedisConnection {
    private static let patience = Time.seconds(5)

    private let loop: EventLoop
    /// The addresses that are left to try. The list is emptied once a write to one address has succeeded.
    private var addresses: ArraySlice<NetworkAddress> = []
    private var watches: (readable: Watch, writable: Watch)?
    private var outgoing: ArraySlice<UInt8> = []
    private var incoming: ArraySlice<UInt8> = []
    private var replies: [(Result<RESP, StoreError>) -> Void] = []
    private var socket: Descriptor?
    private var failure: StoreError?
    private lazy var alarm: any Alarm = loop.makeAlarm(.relaxed, for: self) {
        $0.fail("no answer in \(Self.patience.wholeSeconds) s")
    }

    init(to endpoint: RedisLocation.Endpoint, on loop: EventLoop) {
        self.loop = loop
        switch endpoint {
        case .socket(let path): use { try Socket.connect(to: path) }
        case .host(let host, let port): lookUp(host, port: port)
        }
    }

    private func lookUp(_ host: String, port: Int) {
        loop.offload {
            NetworkAddress.lookUp(host, port: port)
        } then: { [self] result in
            switch result {
            case .success(let addresses):
                self.addresses = addresses[...]
                connectToNext(after: "no address")
            case .failure(let error):
                fail("\(error)")
            }
        }
    }

    var hasFailed: Bool { failure != nil }

    func call(_ words: [[UInt8]], then reply: @escaping (Result<RESP, StoreError>) -> Void) {
        if let failure { return reply(.failure(failure)) }
        replies.append(reply)
        outgoing += RESP.command(words)
        alarm.set(for: loop.now + Self.patience)
        // The command is written at once, because a turn may be handed back just before the program exits.
        if let socket { write(to: socket) } else { watches?.writable.isOn = true }
    }

    private func connectToNext(after reason: String) {
        guard failure == nil, let address = addresses.popFirst() else { return fail(reason) }
        use(address.connect)
    }

    private func use(_ connect: () throws -> Descriptor) {
        do {
            let socket = try connect()
            let readable = Watch(socket, for: .readable, on: loop, owner: self) { $0.read(from: socket) }
            watches = (readable, Watch(socket, for: .writable, on: loop, owner: self) { $0.write(to: socket) })
            watches?.writable.isOn = true
            alarm.set(for: loop.now + Self.patience)
        } catch {
            fail("\(error)")
        }
    }

    private func write(to socket: Descriptor) {
        do {
            outgoing = outgoing.dropFirst(try outgoing.withUnsafeBytes(socket.write) ?? 0)
            addresses = []
            self.socket = socket
            watches?.writable.isOn = !outgoing.isEmpty
            watches?.readable.isOn = true
        } catch {
            fail("\(error)")
        }
    }

    private func read(from socket: Descriptor) {
        do {
            guard let bytes = try socket.read(upTo: incoming.isEmpty ? 4096 : 256 << 10) else { return }
            guard !bytes.isEmpty else { return fail("the server closed the connection") }
            incoming += bytes
            guard incoming.count <= RESP.largest else { throw RESP.Malformed() }
            while failure == nil, let value = try RESP.take(from: &incoming) {
                guard !replies.isEmpty else { throw RESP.Malformed() }
                incoming = ArraySlice(Array(incoming))
                if replies.count == 1 { alarm.set(for: nil) }
                replies.removeFirst()(.success(value))
            }
        } catch let error as SystemError {
            fail("\(error)")
        } catch {
            end(with: .lasting("the server does not answer like Redis; check the address"))
        }
    }

    private func fail(_ reason: String) {
        if failure == nil, !addresses.isEmpty { connectToNext(after: reason) } else { end(with: .passing(reason)) }
    }

    private func end(with error: StoreError) {
        failure = error
        watches = nil
        socket = nil
        alarm.set(for: nil)
        for reply in exchange(&replies, with: []) { reply(.failure(error)) }
    }
}
