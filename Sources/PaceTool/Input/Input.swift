import Platform

/// A source of bytes that never blocks.
protocol Input: AnyObject {
    var name: String { get }
    /// While this is on, the input calls back whenever a read is worth trying.
    var isWanted: Bool { get set }
    func read(into space: UnsafeMutableRawBufferPointer) throws -> Reading
}

enum Reading {
    case bytes(Int)
    case nothingYet
    case end
}

/// Standard input, or a file, FIFO or device that is read once to its end.
final class FileInput: Input {
    let name: String
    let descriptor: Descriptor
    let status: FileStatus
    /// Another reader of a shared pipe could take the bytes that `poll` saw, so reads must be able to fail.
    private let nonBlockingTwin: Descriptor?
    private var watch: Watch?
    private var isKnownReady = false

    init(operand: String, on loop: EventLoop, onReadable: @escaping () -> Void) throws(SystemError) {
        name = Self.name(of: operand)
        descriptor = operand == "-" ? .standardInput : try Descriptor(path: operand, .read)
        guard descriptor.isOpenForReading else { throw SystemError(EBADF) }
        status = try descriptor.status
        guard status.kind != .directory else { throw SystemError(EISDIR) }
        nonBlockingTwin = operand == "-" && status.kind == .pipe ? descriptor.privateTwin(.read) : nil
        watch = Watch(descriptor, for: .readable, on: loop) { [unowned self] in
            isKnownReady = true
            onReadable()
        }
    }

    static func name(of operand: String) -> String {
        operand == "-" ? "standard input" : operand
    }

    var isWanted: Bool {
        get { watch?.isOn == true }
        set { watch?.isOn = newValue }
    }

    func read(into space: UnsafeMutableRawBufferPointer) throws -> Reading {
        // A FIFO that no writer has opened yet reads as ended, but does not poll as ready.
        guard isKnownReady || descriptor.wait(until: .readable, for: .zero) else { return .nothingYet }
        isKnownReady = false
        guard let count = try (nonBlockingTwin ?? descriptor).read(into: space) else { return .nothingYet }
        return count == 0 ? .end : .bytes(count)
    }
}
