import Records

/// Standard error. A message never blocks the pipeline: what cannot be written yet waits, up to a limit.
final class Console {
    private static let mostPending = 64 << 10

    private let makeSink: () -> any Sink
    private lazy var sink: any Sink = makeSink()
    private let isQuiet: Bool
    private var pending: [UInt8] = []
    private var omitted = 0
    /// The worst failure so far.
    private(set) var status = ExitStatus.success

    /// Whether a record on the same pipe or terminal is half written, so that a message would land inside it.
    var isRecordUnfinished = false {
        didSet { flush() }
    }

    init(isQuiet: Bool, sink: @escaping @autoclosure () -> any Sink) {
        self.isQuiet = isQuiet
        makeSink = sink
    }

    func notice(_ message: String) {
        if !isQuiet { print(Failure(message).line) }
    }

    func report(_ failure: Failure) {
        status = max(status, failure.status)
        print(failure.line)
    }

    func print(_ text: String) {
        guard pending.count < Self.mostPending else {
            omitted += 1
            return
        }
        pending.append(text)
        flush()
    }

    /// Writes what is left before the program ends, waiting at most `patience` at a time for the reader.
    func drain(patience: Duration?) {
        isRecordUnfinished = false
        while !pending.isEmpty, sink.waitUntilWritable(for: patience) { flush() }
    }

    private func flush() {
        while !pending.isEmpty, !isRecordUnfinished {
            // If stderr itself fails there is nobody left to tell.
            let written = pending.withUnsafeBytes { try? sink.write($0) } ?? pending.count
            guard written > 0 else { return sink.whenWritable { [weak self] in self?.flush() } }
            pending.removeFirst(written)
            if pending.isEmpty, omitted > 0 {
                pending.append(
                    Failure("\(omitted.counting("message")) left out, because stderr was not being read").line)
                omitted = 0
            }
        }
    }
}
