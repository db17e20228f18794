import Platform
import Records
import Writing

/// The pipe that brings requests to a worker. It never blocks, and it knows how far the worker has read.
///
/// The first byte in the pipe is a space, which JSON ignores. When the space is gone, the worker has begun to read.
final class WorkerInput {
    private let loop: EventLoop
    private var pipe: Descriptor?
    /// The worker's end. pace keeps a copy to take the space back, and to count the unread bytes after the worker's exit,
    /// since Darwin reports none at the writing end once the last reader is gone.
    private(set) var farEnd: Descriptor?
    private var uptake: PipeUptake?
    private var watch: Watch?
    private var hangUpWatch: Watch?
    /// The part of the latest request for which the pipe has had no room.
    private var rest: ArraySlice<UInt8> = []
    private var written = 1
    private(set) var hasBegun = false
    /// Whether the worker has closed its end. This can be seen only after `letGoOfFarEnd`.
    private(set) var isBroken = false

    init(on loop: EventLoop) throws(SystemError) {
        let (reader, writer) = try Descriptor.makePipe()
        try writer.writeAll(Array(" ".utf8))
        self.loop = loop
        farEnd = reader
        pipe = writer.nonBlocking()
    }

    var isReady: Bool { hasBegun && rest.isEmpty && pipe != nil && !isBroken }
    /// How many bytes the worker has taken from the pipe. It is known only until the pipe is closed.
    var readCount: Int { written - ((farEnd ?? pipe)?.unreadCount ?? 0) }

    /// - Parameter onChange: Is called when the input has become ready, or has broken, outside a call of `send`.
    func start(onChange: @escaping () -> Void) {
        guard let pipe else { return }
        watch = Watch(pipe, for: .writable, on: loop, owner: self) { input in
            input.flush()
            if input.isReady || input.isBroken { onChange() }
        }
        hangUpWatch = Watch(pipe, for: .hangUp, on: loop, owner: self) { input in
            input.hangUpWatch?.isOn = false
            input.isBroken = true
            onChange()
        }
        uptake = PipeUptake(pipe, on: loop)
        uptake?.whenTaken { [unowned self] in
            uptake?.close()
            hasBegun = true
            onChange()
        }
    }

    /// Finds out whether the worker has closed its end, which pace's own copy would hide.
    func letGoOfFarEnd() {
        farEnd = nil
        hangUpWatch?.isOn = true
    }

    /// The input must be ready. Returns how many bytes come before this request.
    func send(_ request: [UInt8]) -> Int {
        let offset = written
        rest = request[...]
        flush()
        return offset
    }

    /// Lets the worker see the end of its input. A space that is still in the pipe is taken back.
    /// - Returns: Whether the space is all that the worker has read.
    @discardableResult
    func close() -> Bool {
        guard pipe != nil else { return false }
        (uptake, watch, hangUpWatch, pipe) = (nil, nil, nil, nil)
        defer { farEnd = nil }
        guard !hasBegun else { return written == 1 }
        // This read cannot block, because the pipe has no writer left.
        return (try? farEnd?.read(upTo: 1))?.isEmpty != false
    }

    private func flush() {
        do {
            let count = try rest.withUnsafeBytes { try pipe?.write($0) } ?? 0
            written += count
            rest = count == rest.count ? [] : rest.dropFirst(count)
        } catch {
            isBroken = true
        }
        watch?.isOn = !rest.isEmpty && !isBroken
    }
}
