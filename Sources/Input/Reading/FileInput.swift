import Platform
import Records
import Rotation

/// Standard input, or a file, FIFO or device that is read once to its end.
final class FileInput: ByteSource {
    let name: String
    let descriptor: Descriptor
    /// Where in a regular file the reading began.
    let start: Int?
    /// A second, non-blocking descriptor for a piped standard input. Another reader of the pipe could take the bytes
    /// that `poll` saw, and a blocking read would then hang.
    private let nonBlockingTwin: Descriptor?
    private var watch: Watch?
    private var isKnownReady = false
    private var endWatch: Watch?
    /// Whether the input is a pipe whose writers have all closed it.
    private var hasEnded = false
    private var isTakenForFinite = false

    init(operand: String, _ access: Descriptor.Access, on loop: EventLoop, onReadable: @escaping () -> Void)
        throws(SystemError)
    {
        name = Self.name(of: operand)
        descriptor = operand == "-" ? .standardInput : try Descriptor(path: operand, access)
        guard descriptor.isOpenForReading else { throw .badDescriptor }
        let status = try descriptor.status
        start = status.kind == .regular ? descriptor.offset : nil
        guard status.kind != .directory else { throw .isDirectory }
        nonBlockingTwin = operand == "-" && status.kind == .pipe ? descriptor.privateTwin(.read) : nil
        watch = Watch(descriptor, for: .readable, on: loop, owner: self) {
            $0.isKnownReady = true
            onReadable()
        }
    }

    func watchForEnd(on loop: EventLoop, then action: @escaping () -> Void) {
        guard start == nil else { return }
        endWatch = Watch(descriptor, for: .hangUp, on: loop, owner: self) {
            $0.hasEnded = true
            $0.endWatch?.isOn = false
            action()
        }
        endWatch?.isOn = true
    }

    static func name(of operand: String) -> String {
        operand == "-" ? "standard input" : operand
    }

    /// Always the start, because the reader asks for the place only before its first read.
    let place = Place.start
    var isFinite: Bool { start != nil || isTakenForFinite }
    var hasKnownEnd: Bool { isFinite || hasEnded }
    var pipe: Descriptor? { start == nil ? descriptor : nil }
    var isStandardInput: Bool { descriptor === Descriptor.standardInput }

    var hasUnreadBytes: Bool {
        guard start != nil, let offset = descriptor.offset else { return descriptor.unreadCount > 0 }
        return offset < (try? descriptor.status.size) ?? 0
    }

    func takeForFiniteIfEnded() { isTakenForFinite = hasEnded }

    var isWanted: Bool {
        get { watch?.isOn == true }
        set { watch?.isOn = newValue }
    }

    func head() -> [UInt8]? {
        start.flatMap { try? descriptor.peek(TextBeginning.size, at: $0) }
    }

    func read(into space: UnsafeMutableRawBufferPointer) throws -> Reading {
        // A FIFO that no writer has opened yet reads as ended, but does not poll as ready.
        guard isKnownReady || descriptor.wait(until: .readable, for: .zero) else { return .nothingYet }
        isKnownReady = false
        guard let count = try (nonBlockingTwin ?? descriptor).read(into: space) else { return .nothingYet }
        return count == 0 ? .end : .bytes(count)
    }
}
