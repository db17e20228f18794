import Flow
import Platform

/// One TCP connection that carries one command at a time. After a failure it is of no more use.
final class RedisConnection {
    private static let patience = Duration.seconds(5)

    private let loop: EventLoop
    /// The addresses that are left to try, until one has taken bytes.
    private var addresses: ArraySlice<NetworkAddress> = []
    private var watches: (readable: Watch, writable: Watch)?
    private var outgoing: ArraySlice<UInt8> = []
    private var incoming: ArraySlice<UInt8> = []
    private var reply: ((Result<RESP, StoreError>) -> Void)?
    private var failure: StoreError?
    private lazy var alarm: any Alarm = loop.makeAlarm(.relaxed) { [weak self] in
        self?.fail("no answer in \(Self.patience.components.seconds) s")
    }

    init(host: String, port: Int, on loop: EventLoop) {
        self.loop = loop
        NetworkAddress.lookUp(host, port: port, on: loop) { [weak self] result in
            switch result {
            case .success(let addresses):
                self?.addresses = addresses[...]
                self?.connectToNext(after: "no address")
            case .failure(let error):
                self?.fail("\(error)")
            }
        }
    }

    var hasFailed: Bool { failure != nil }

    func call(_ words: [[UInt8]], then reply: @escaping (Result<RESP, StoreError>) -> Void) {
        if let failure { return reply(.failure(failure)) }
        self.reply = reply
        outgoing = RESP.command(words)[...]
        alarm.set(for: loop.now + Self.patience)
        watches?.writable.isOn = true
    }

    private func connectToNext(after reason: String) {
        guard failure == nil, let address = addresses.popFirst() else { return fail(reason) }
        do {
            let socket = try address.connect()
            let readable = Watch(socket, for: .readable, on: loop) { [weak self] in self?.read(from: socket) }
            watches = (readable, Watch(socket, for: .writable, on: loop) { [weak self] in self?.write(to: socket) })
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
            watches?.writable.isOn = !outgoing.isEmpty
            watches?.readable.isOn = true
        } catch {
            fail("\(error)")
        }
    }

    private func read(from socket: Descriptor) {
        do {
            guard let bytes = try socket.read(upTo: 4096) else { return }
            guard !bytes.isEmpty else { return fail("the server closed the connection") }
            incoming += bytes
            guard incoming.count <= RESP.largest, reply != nil else { throw RESP.Malformed() }
            guard let value = try RESP.take(from: &incoming) else { return }
            guard incoming.isEmpty else { throw RESP.Malformed() }
            incoming = []
            alarm.set(for: nil)
            reply.take()?(.success(value))
        } catch let error as SystemError {
            fail("\(error)")
        } catch {
            end(with: .lasting("what answers there does not speak as Redis does"))
        }
    }

    private func fail(_ reason: String) {
        if failure == nil, !addresses.isEmpty { connectToNext(after: reason) } else { end(with: .passing(reason)) }
    }

    private func end(with error: StoreError) {
        (failure, watches) = (error, nil)
        alarm.set(for: nil)
        reply.take()?(.failure(error))
    }
}
