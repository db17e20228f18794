import Messages
import Platform
import Records
import Rotation

/// The program that unpacks one file.
///
/// The program writes to a pipe, and not to a file. So it ends when pace does or has seen enough, and a full disk can be
/// told from a damaged file.
final class UnpackingProcess {
    private static let longestComplaint = 400

    private let request: Unpacking
    private let content: UnpackedFile
    private var onOutcome: ((Unpacking.Outcome) -> Void)?
    private var watches: (output: Watch?, errors: Watch?)
    private var complaint: [UInt8] = []
    private var exit: Children.Event?

    init(
        _ request: Unpacking, storingIn directories: [String], on loop: EventLoop,
        onOutcome: @escaping (Unpacking.Outcome) -> Void
    ) throws(Failure) {
        self.request = request
        self.onOutcome = onOutcome
        content = UnpackedFile(of: request.archive.facts, storingIn: directories)
        try naming("the program \(request.compression.program) cannot be run") { try start(on: loop) }
    }

    private func start(on loop: EventLoop) throws {
        let (name, arguments) = (request.compression.program, request.compression.arguments)
        // pace's own variables may hold a password.
        let program = try Program(name: name, environment: ThisProcess.environment.filter { !$0.hasPrefix("PACE_") })
        let (output, errors) = (try Descriptor.makePipe(), try Descriptor.makePipe())
        guard let archive = (request.archive as? RealFile)?.descriptor else { throw SystemError.badDescriptor }
        archive.seek(to: 0)
        // In a group of its own, the program does not fail because of a Ctrl-C that is meant for pace.
        _ = try loop.children.start(
            program, arguments: ([name] + arguments).map(\.systemBytes), variables: [:],
            descriptors: [archive, output.writer, errors.writer], inOwnGroup: true
        ) { [self] in
            exit = $0
            finishIfEnded()
        }
        watches.output = Watch(output.reader.nonBlocking(), for: .readable, on: loop, owner: self) {
            [reader = output.reader] in $0.copy(from: reader)
        }
        watches.errors = Watch(errors.reader.nonBlocking(), for: .readable, on: loop, owner: self) {
            [reader = errors.reader] in $0.listen(to: reader)
        }
        watches.output?.isOn = true
        watches.errors?.isOn = true
    }

    private func copy(from output: Descriptor) {
        let size =
            request.wantsAll || content.sizeAfterZeros == 0 && content.facts.size > 0 ? 64 << 10 : 4 * Beginning.size
        do {
            guard let bytes = try output.read(upTo: size) else { return }
            try content.append(bytes)
            if !request.wantsAll, content.sizeAfterZeros >= 4 * Beginning.size {
                return finish(.content(content, isWhole: false))
            }
            if bytes.isEmpty { watches.output = nil }
            finishIfEnded()
        } catch {
            finish(.failed(reason: Failure(error).message))
        }
    }

    private func listen(to errors: Descriptor) {
        guard let bytes = try? errors.read(upTo: 4096) else { return }
        complaint += bytes.prefix(Self.longestComplaint - complaint.count)
        if bytes.isEmpty { watches.errors = nil }
        finishIfEnded()
    }

    private func finishIfEnded() {
        guard watches.output == nil, watches.errors == nil, let exit else { return }
        let program = request.compression.program
        guard case .exited(let status) = exit else { return finish(.failed(reason: "\(program) was killed")) }
        guard !request.compression.successes.contains(status) else { return finish(.content(content, isWhole: true)) }
        let words = String(systemBytes: complaint).split(whereSeparator: \.isWhitespace).joined(separator: " ")
        finish(.failed(reason: "it seems to be damaged (\(words.isEmpty ? "\(program) failed" : words))"))
    }

    private func finish(_ outcome: Unpacking.Outcome) {
        watches = (nil, nil)
        onOutcome.take()?(outcome)
    }
}
