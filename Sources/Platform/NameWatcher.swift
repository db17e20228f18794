import Flow

/// Tells when the files behind a name may have changed: by inotify where that works, and else by the clock.
package final class NameWatcher {
    /// A file that has had the name.
    package enum Bearer {
        case file(Descriptor)
        /// It came and went before it could be opened.
        case missed
        case notRegular
        case unreadable(SystemError)
    }

    private static let pollingInterval = Duration.milliseconds(250)

    private let path: String?
    private let loop: EventLoop
    private let inotify = Inotify()
    private var watch: Watch?
    private let alarm: any Alarm
    private var target = ""
    private var isPolling = false
    private var isNameInDoubt = true
    /// Where the files are now that took the name since the last look; `nil` for one that has been lost.
    private var newcomers: [String?] = []
    private var moves: [UInt32: Int] = [:]

    /// The open files to watch for writes.
    package var files: [Descriptor] = [] {
        didSet { rewatch() }
    }

    /// - Parameter path: `nil` watches only the open files.
    package init(path: String?, on loop: EventLoop, onChange: @escaping () -> Void) {
        self.path = path
        self.loop = loop
        alarm = loop.makeAlarm(.relaxed, onChange)
        watch = inotify.map { Watch($0.descriptor, for: .readable, on: loop, action: onChange) }
        watch?.isOn = true
    }

    /// The files that have had the name since the last call, oldest first. Some may have been returned before.
    package func look(evenWithoutNews: Bool) -> [Bearer] {
        absorbEvents()
        guard isNameInDoubt || isPolling || evenWithoutNews else { return [] }
        var bearers: [Bearer] = []
        // A rename between the news and the opening would hide a file, so look until nothing has moved meanwhile.
        for _ in 0..<100 {
            isNameInDoubt = false
            rewatch()
            bearers = newcomers.map { $0.flatMap(Self.open) ?? .missed } + [path.flatMap(Self.open)].compactMap { $0 }
            absorbEvents()
            guard isNameInDoubt else { break }
        }
        (newcomers, moves) = ([], [:])
        return bearers
    }

    private static func open(_ path: String) -> Bearer? {
        do {
            return try Descriptor.ofRegularFile(at: path).map(Bearer.file) ?? .notRegular
        } catch {
            return error == .notFound ? nil : .unreadable(error)
        }
    }

    private func rewatch() {
        let trace = path.map(Path.trace)
        target = trace?.target ?? ""
        isPolling = inotify?.watch(trace, files: files) != true
        alarm.set(for: isPolling ? loop.now + Self.pollingInterval : nil)
    }

    private func absorbEvents() {
        for event in inotify?.takeEvents() ?? [] {
            switch event {
            case .written:
                continue
            case .created(let path):
                if path == target { newcomers.append(path) }
            case .movedAway(let path, let cookie):
                moves[cookie] = forget(path)
            case .movedHere(let path, let cookie):
                forget(path)
                if let index = moves[cookie] {
                    newcomers[index] = path
                } else if path == target {
                    newcomers.append(path)
                }
            case .deleted(let path):
                forget(path)
            case .other:
                break
            }
            isNameInDoubt = true
        }
    }

    @discardableResult
    private func forget(_ path: String) -> Int? {
        guard let index = newcomers.firstIndex(of: path) else { return nil }
        newcomers[index] = nil
        return index
    }
}
