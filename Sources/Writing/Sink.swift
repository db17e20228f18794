import Platform
import Records
import Units

/// A destination that accepts bytes without blocking.
package protocol Sink: AnyObject {
    /// The most that one write should be given.
    var preferredSize: Int { get }
    /// Returns the number of bytes that there was room for, which may be zero.
    func write(_ bytes: Bytes) throws(SystemError) -> Int
    /// Calls `action` once, when there is room again.
    func whenWritable(_ action: @escaping () -> Void)
    /// Blocks until there is room. Returns `false` if the timeout passes first.
    func waitUntilWritable(for timeout: Time?) -> Bool
    /// Tries to make room for `size` more bytes without the reader's help.
    func stretch(by size: Int)
    /// How many bytes the sink is sure to accept in one write: `now`, and `ever` once it is empty. The value is `nil`
    /// if the sink is not a pipe, or if it can be stretched to take the rest of a partly written record.
    var sureRoom: (now: Int, ever: Int)? { get }
}

extension Sink {
    package var sureRoom: (now: Int, ever: Int)? { nil }
}

/// Another writer to the pipe or terminal that the records go to.
package protocol Neighbour: AnyObject {
    /// Clears the way for records, and says whether they may be written now.
    func yieldToRecords() -> Bool
    func resume(afterWriting count: Int, of bytes: Bytes)
}

/// Standard output or standard error.
package final class DescriptorSink: Sink {
    private let inherited: Descriptor
    private let outlet: Outlet
    private let loop: EventLoop
    private var onWritable: (() -> Void)?
    private lazy var watch: Watch = Watch(outlet.descriptor, for: .writable, on: loop, owner: self) {
        $0.watch.isOn = false
        $0.onWritable.take()?()
    }

    package var neighbour: (any Neighbour)?
    package var willWrite: (() -> Void)?

    package init(_ descriptor: Descriptor, on loop: EventLoop) {
        inherited = descriptor
        outlet = Outlet(descriptor)
        self.loop = loop
    }

    package var preferredSize: Int { outlet.preferredSize }
    package var sureRoom: (now: Int, ever: Int)? { outlet.sureRoom }

    package func write(_ bytes: Bytes) throws(SystemError) -> Int {
        willWrite?()
        guard neighbour?.yieldToRecords() != false else { return 0 }
        let written = try outlet.write(bytes)
        neighbour?.resume(afterWriting: written, of: bytes)
        return written
    }

    package func whenWritable(_ action: @escaping () -> Void) {
        onWritable = action
        watch.isOn = true
    }

    package func waitUntilWritable(for timeout: Time?) -> Bool {
        outlet.descriptor.wait(until: .writable, for: timeout)
    }

    package func stretch(by size: Int) {
        outlet.descriptor.enlargePipe(to: outlet.descriptor.pipeSize + size)
    }

    /// Lets the reader see the end of the output while the program goes on.
    package func close() {
        outlet.descriptor.disconnect()
        inherited.disconnect()
    }
}

/// A sink that always has room.
package final class ReadySink: Sink {
    package let preferredSize = Int.max
    private let receive: (Bytes) throws(SystemError) -> Void

    package init(receive: @escaping (Bytes) throws(SystemError) -> Void) {
        self.receive = receive
    }

    package func write(_ bytes: Bytes) throws(SystemError) -> Int {
        try receive(bytes)
        return bytes.count
    }

    package func whenWritable(_ action: @escaping () -> Void) { action() }
    package func waitUntilWritable(for timeout: Time?) -> Bool { true }
    package func stretch(by size: Int) {}
}
