import Platform
import Records

/// Takes bytes without blocking.
protocol Sink: AnyObject {
    /// The most that one write should be given.
    var preferredSize: Int { get }
    /// Returns how much there was room for, which may be nothing.
    func write(_ bytes: Bytes) throws(SystemError) -> Int
    /// Calls `action` once, when there is room again.
    func whenWritable(_ action: @escaping () -> Void)
    /// Blocks until there is room, and says whether that came in time.
    func waitUntilWritable(for timeout: Duration?) -> Bool
    /// Tries to make room for `size` more bytes without the reader's help.
    func stretch(by size: Int)
}

/// Standard output or standard error.
final class DescriptorSink: Sink {
    private let outlet: Outlet
    private let loop: EventLoop
    private var onWritable: (() -> Void)?
    private lazy var watch: Watch = Watch(outlet.descriptor, for: .writable, on: loop) { [unowned self] in
        watch.isOn = false
        onWritable.take()?()
    }

    /// The console, if it writes to the same place.
    var neighbour: Console?
    var willWrite: (() -> Void)?

    init(_ descriptor: Descriptor, on loop: EventLoop) {
        outlet = Outlet(descriptor)
        self.loop = loop
    }

    var preferredSize: Int { outlet.preferredSize }

    func write(_ bytes: Bytes) throws(SystemError) -> Int {
        willWrite?()
        guard neighbour?.yieldToRecords() != false else { return 0 }
        let written = try outlet.write(bytes)
        neighbour?.resume(afterWriting: written, of: bytes)
        return written
    }

    func whenWritable(_ action: @escaping () -> Void) {
        onWritable = action
        watch.isOn = true
    }

    func waitUntilWritable(for timeout: Duration?) -> Bool {
        outlet.descriptor.wait(until: .writable, for: timeout)
    }

    func stretch(by size: Int) {
        outlet.descriptor.enlargePipe(to: outlet.descriptor.pipeSize + size)
    }
}

/// A sink that always has room.
final class ReadySink: Sink {
    let preferredSize = Int.max
    private let receive: (Bytes) -> Void

    init(receive: @escaping (Bytes) -> Void) {
        self.receive = receive
    }

    func write(_ bytes: Bytes) -> Int {
        receive(bytes)
        return bytes.count
    }

    func whenWritable(_ action: @escaping () -> Void) { action() }
    func waitUntilWritable(for timeout: Duration?) -> Bool { true }
    func stretch(by size: Int) {}
}
