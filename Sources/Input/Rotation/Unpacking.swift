import Messages
import Platform

/// The unpacking of one file into another that has no name.
///
/// The program writes to a pipe, and not to the file itself. So it ends when pace does, and a full disk can be told from
/// a damaged file.
final class Unpacking {
    private static let longestComplaint = 400

    /// The content, or why there is none. It is `nil` until the work is done.
    private(set) var result: Result<Descriptor, Failure>?
    private let archive: Descriptor
    private let compression: Compression
    private var content: Descriptor?
    private var watches: (output: Watch?, errors: Watch?)
    private var complaint: [UInt8] = []
    private var exit: Children.Event?
    private var waiters: [() -> Void] = []

    init(_ archive: Descriptor, _ compression: Compression) {
        self.archive = archive
        self.compression = compression
    }

    func whenDone(_ action: @escaping () -> Void) {
        waiters.append(action)
    }

    func start(in directories: [String], on loop: EventLoop) {
        let name = compression.program
        do {
            // pace's own variables may hold a password.
            let environment = ThisProcess.environment.filter { !$0.hasPrefix("PACE_") }
            let program = try naming("the program \(name) cannot be run") {
                try Program(name: name, environment: environment)
            }
            let directory = try createContent(in: directories)
            let output = try Descriptor.makePipe()
            let errors = try Descriptor.makePipe()
            archive.seek(to: 0)
            // In a group of its own, the program does not fail because of a Ctrl-C that is meant for pace.
            _ = try loop.children.start(
                program, arguments: [name.systemBytes, Array("-dc".utf8)], variables: [:],
                descriptors: [archive, output.writer, errors.writer], inOwnGroup: true
            ) { [self] in
                exit = $0
                finishIfEnded()
            }
            watches.output = Watch(output.reader.nonBlocking(), for: .readable, on: loop, owner: self) {
                [reader = output.reader] in $0.copy(from: reader, into: directory)
            }
            watches.errors = Watch(errors.reader.nonBlocking(), for: .readable, on: loop, owner: self) {
                [reader = errors.reader] in $0.listen(to: reader)
            }
            watches.output?.isOn = true
            watches.errors?.isOn = true
        } catch {
            finish(.failure(Failure(error)))
        }
    }

    /// Returns the directory in which the file has been created.
    private func createContent(in directories: [String]) throws(Failure) -> String {
        for directory in directories.dropLast() {
            content = try? Descriptor.ofUnnamedFile(in: directory)
            if content != nil { return directory }
        }
        let directory = directories[directories.count - 1]
        content = try naming("its content cannot be stored in \(directory)") { try .ofUnnamedFile(in: directory) }
        return directory
    }

    private func copy(from output: Descriptor, into directory: String) {
        do {
            guard let bytes = try output.read(upTo: 64 << 10) else { return }
            try content?.writeAll(bytes)
            if bytes.isEmpty { watches.output = nil }
            finishIfEnded()
        } catch {
            finish(.failure(Failure("its content cannot be stored in \(directory): \(error)")))
        }
    }

    private func listen(to errors: Descriptor) {
        guard let bytes = try? errors.read(upTo: 4096) else { return }
        complaint += bytes.prefix(Self.longestComplaint - complaint.count)
        if bytes.isEmpty { watches.errors = nil }
        finishIfEnded()
    }

    private func finishIfEnded() {
        guard result == nil, watches.output == nil, watches.errors == nil, let exit, let content else { return }
        guard exit != .exited(0) else { return finish(.success(content)) }
        guard case .exited = exit else { return finish(.failure(Failure("\(compression.program) was killed"))) }
        let words = String(systemBytes: complaint).split(whereSeparator: \.isWhitespace).joined(separator: " ")
        finish(.failure(Failure("it seems to be damaged (\(words.isEmpty ? "\(compression.program) failed" : words))")))
    }

    private func finish(_ result: Result<Descriptor, Failure>) {
        self.result = result
        content = nil
        watches = (nil, nil)
        for waiter in exchange(&waiters, with: []) { waiter() }
    }
}
