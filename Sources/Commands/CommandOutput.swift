import Platform
import Records
import Results
import Units

/// A pipe from a command's output, read no faster than its destination takes it.
final class CommandOutput {
    enum Destination {
        case lines(LineMerger)
        /// The beginning of the output is kept for the JSON object that reports on the command.
        case verdict
        /// All of the output is kept, as the result of the command.
        case result(Capture)
        /// The pipe is the command's descriptor 3, and its content is parsed as HTTP responses.
        case response
    }

    /// How much is kept for a verdict, and how long a line may grow before it is passed on in pieces.
    private static let mostHeld = 64 << 10

    private let destination: Destination
    /// The position and the time of arrival of the command's first record.
    let source: (position: Int, arrival: Time)
    private let pipe: Descriptor
    private var farEnd: Descriptor?
    private var watch: Watch?
    private var held: [UInt8] = []
    private var isCut = false
    private(set) var response: ResponseLog?
    /// How many bytes are left to read, once the command has ended. pace does not wait for the end of the pipe, because
    /// a child of the command may keep the pipe open for ever.
    private var remaining: Int?
    private(set) var isAtEnd = false

    var onEnd: () -> Void = {}

    init(to destination: Destination, source: (position: Int, arrival: Time), on loop: EventLoop)
        throws(SystemError)
    {
        self.destination = destination
        self.source = source
        if case .response = destination { response = ResponseLog() }
        (pipe, farEnd) = try Descriptor.makePipe()
        watch = Watch(pipe.nonBlocking(), for: .readable, on: loop, owner: self) { $0.read() }
        watch?.isOn = true
    }

    /// The output that was kept for the verdict. Output that is too long is cut between UTF-8 characters, so that text
    /// stays valid.
    var captured: (bytes: [UInt8], isCut: Bool)? {
        guard case .verdict = destination else { return nil }
        guard isCut, let last = held.suffix(4).lastIndex(where: { $0 & 0xC0 != 0x80 }), held[last] >= 0xC0 else {
            return (held, isCut)
        }
        return (Array(held[..<last]), true)
    }

    var capture: Capture? { if case .result(let capture) = destination { capture } else { nil } }

    /// Whether the pipe is full, or is not being read.
    var isHeldBack: Bool {
        response == nil && capture == nil
            && (watch?.isOn == false || pipe.unreadCount > max(pipe.pipeSize, 16 << 10) - 8192)
    }

    /// Hands over the command's end of the pipe. pace's copy closes when the caller releases it, after starting the
    /// command.
    func takeFarEnd() -> Descriptor? { farEnd.take() }

    /// Passes on the bytes that the pipe holds now and then finishes, without waiting for more.
    func finishSoon() {
        guard !isAtEnd else { return }
        remaining = pipe.unreadCount
        read()
    }

    /// Whether the merger cannot take output now, although there may be output left to give it.
    private func mustWait(for merger: LineMerger) -> Bool {
        let mayHaveOutput = remaining != 0 || !held.isEmpty || merger.isInsideLine(of: self)
        return mayHaveOutput && !merger.isOpen(to: self)
    }

    private func read() {
        while !isAtEnd {
            if case .lines(let merger) = destination, mustWait(for: merger) {
                watch?.isOn = false
                return merger.whenOpen { [self] in read() }
            }
            watch?.isOn = true
            let size = min(remaining ?? .max, Self.mostHeld)
            guard let bytes = size == 0 ? [] : try? pipe.read(upTo: size) else { return }
            remaining? -= bytes.count
            if bytes.isEmpty { return finish() }
            take(bytes)
            if remaining == nil { return }
        }
    }

    private func take(_ bytes: [UInt8]) {
        switch destination {
        case .response:
            response?.take(bytes)
        case .result(let capture):
            capture.append(bytes)
        case .verdict:
            isCut = isCut || held.count + bytes.count > Self.mostHeld
            held += bytes.prefix(Self.mostHeld - held.count)
        case .lines(let merger):
            let end = bytes.lastIndex(of: .newline).map { held.count + $0 + 1 }
            held += bytes
            guard let end = end ?? (held.count >= Self.mostHeld ? held.count : nil) else { return }
            let piece = Array(held[..<end])
            held.removeFirst(end)
            merger.put(piece, from: self)
        }
    }

    private func finish() {
        isAtEnd = true
        watch = nil
        response?.endLine()
        if case .lines(let merger) = destination, !held.isEmpty || merger.isInsideLine(of: self) {
            merger.put(held + [.newline], from: self)
        }
        onEnd()
    }
}
