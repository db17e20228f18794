import Platform
import Records

/// The pipe from a worker's standard output. It is always read, so a worker never waits for pace.
final class WorkerOutput {
    private static let readSize = 64 << 10

    private let loop: EventLoop
    private let pipe: Descriptor
    private var farEnd: Descriptor?
    private var watch: Watch?
    private var reader: AnswerReader
    private(set) var isAtEnd = false

    init(longestAnswer: Int, on loop: EventLoop) throws(SystemError) {
        self.loop = loop
        reader = AnswerReader(longestAnswer: longestAnswer)
        (pipe, farEnd) = try Descriptor.makePipe()
        pipe.nonBlocking()
    }

    /// Hands over the worker's end of the pipe. pace's copy closes when the caller releases it.
    func takeFarEnd() -> Descriptor? { farEnd.take() }

    func start(whenReadable action: @escaping () -> Void) {
        watch = Watch(pipe, for: .readable, on: loop, action: action)
        watch?.isOn = true
    }

    /// Reads once.
    /// - Parameter isOpen: Says whether the request with this `seq` awaits an answer.
    func read(isOpen: (Int) -> Bool) -> AnswerReader.Harvest {
        read(upTo: Self.readSize, isOpen: isOpen)
    }

    /// Reads all that the pipe holds now.
    func catchUp(isOpen: (Int) -> Bool) -> AnswerReader.Harvest {
        read(upTo: max(pipe.unreadCount, 1), isOpen: isOpen)
    }

    /// Stops reading, although a child of the worker may keep the pipe open.
    func finish(isOpen: (Int) -> Bool) -> AnswerReader.Harvest {
        isAtEnd = true
        watch?.isOn = false
        return reader.finish(isOpen: isOpen)
    }

    private func read(upTo size: Int, isOpen: (Int) -> Bool) -> AnswerReader.Harvest {
        withUnsafeTemporaryAllocation(byteCount: size, alignment: 1) { space in
            guard !isAtEnd, let count = try? pipe.read(into: space) else { return AnswerReader.Harvest() }
            return count == 0 ? finish(isOpen: isOpen) : reader.take(Bytes(rebasing: space[..<count]), isOpen: isOpen)
        }
    }
}
