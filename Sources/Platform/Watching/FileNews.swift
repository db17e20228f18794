import Flow
import Libc
import Messages
import Units

/// Delivers the kernel's notifications about files and directories to any number of listeners, through one descriptor.
/// Notifications are not available on every system, nor for every file.
package final class FileNews {
    enum Event {
        case created(String)
        case movedAway(String, cookie: UInt32)
        case movedHere(String, cookie: UInt32)
        case deleted(String)
        case written
        /// Any other change that may affect where a path leads. It carries the changed path, or `nil` if any path may
        /// be affected.
        case other(String?)
    }

    /// One subscriber to notifications, with the paths that are watched for it.
    final class Listener {
        fileprivate var paths: [Int32: String] = [:]
        fileprivate var needsCallback = false
        /// Takes an event, and returns whether `onChange` should be called because of the event.
        var hear: (Event) -> Bool = { _ in false }
        var onChange: () -> Void = {}
    }

    private struct KnownDirectories {
        var directories: Set<String> = []
        var passages: [String: Int32] = [:]
        var junctions: [String: Int32] = [:]
    }

    /// How often to look where notifications do not work.
    package static let pollingInterval = Time.milliseconds(250)

    private let source = NewsSource()
    private let onOverflow: () -> Void
    private let afterChanges: () -> Void
    private var watch: Watch?
    private var listeners: [Int32: [ObjectIdentifier: Listener]] = [:]
    private var awaitingCallback: [Listener] = []
    /// The directories that have been examined or watched since the last event. Many followed names share their
    /// directories, so this saves system calls.
    private var known = KnownDirectories()
    private var alarm: (any Alarm)?
    private let loop: EventLoop
    /// The listeners that are called in the next round of polling.
    private var polled: [ObjectIdentifier: Listener] = [:]
    private var isInRound = false
    private lazy var pollingAlarm: any Alarm = loop.makeAlarm(.relaxed, for: self) { $0.poll() }

    /// - Parameters:
    ///   - onOverflow: Is called when the kernel has had to drop events. Every listener is then told to check its files
    ///     again.
    ///   - afterChanges: Is called when all listeners have been told of the changes of one moment.
    package init(on loop: EventLoop, onOverflow: @escaping () -> Void, afterChanges: @escaping () -> Void) {
        self.afterChanges = afterChanges
        self.onOverflow = onOverflow
        self.loop = loop
        alarm = loop.makeAlarm(.relaxed, for: self) { $0.serve() }
        watch = source.map { source in Watch(source.descriptor, for: .readable, on: loop, owner: self) { $0.serve() } }
        watch?.isOn = true
    }

    func trace(_ path: String) -> Path.Trace { Path.trace(path, knowing: &known.directories) }

    /// Replaces what is watched for a listener with the directories of `trace` and with `files`.
    /// - Returns: Whether every change to them will be reported. If not, the caller has to poll.
    @discardableResult
    func watch(_ trace: Path.Trace?, files: [Descriptor], for listener: Listener) -> Bool {
        guard let source else { return false }
        // A directory that the path only passes through may be unreadable. Failing to watch it is no reason to poll.
        let passages = (trace?.passages ?? []).compactMap { path in
            known.passages[path] = known.passages[path] ?? source.add(passage: path)
            return known.passages[path].map { ($0, path) }
        }
        let junctions = (trace?.junctions ?? []).map { path in
            known.junctions[path] = known.junctions[path] ?? source.add(junction: path)
            return known.junctions[path].map { ($0, path) }
        }
        let needed = junctions + files.map { source.add(file: $0).map { ($0, "") } }
        let paths = Dictionary(passages + needed.compactMap { $0 }) { $1 }
        for number in paths.keys { listeners[number, default: [:]][ObjectIdentifier(listener)] = listener }
        for number in exchange(&listener.paths, with: paths).keys where paths[number] == nil {
            listeners[number]?[ObjectIdentifier(listener)] = nil
            if listeners[number]?.isEmpty == true {
                listeners[number] = nil
                source.remove(number)
                known = KnownDirectories()
            }
        }
        return !needed.contains { $0 == nil }
    }

    /// Watches one more file for a listener, and returns whether every change to the file will be reported.
    func watch(_ file: Descriptor, for listener: Listener) -> Bool {
        guard let number = source?.add(file: file) else { return false }
        listener.paths[number] = ""
        listeners[number, default: [:]][ObjectIdentifier(listener)] = listener
        return true
    }

    /// Passes the pending events to the listeners' `hear` now. Their `onChange` is called later, from the event loop.
    func catchUp() {
        distribute()
        if !awaitingCallback.isEmpty { alarm?.set(for: .zero) }
    }

    /// Says whether a listener's `onChange` is to be called once in a short while, even without an event.
    func setCallsSoon(_ isCalled: Bool, _ listener: Listener) {
        let wasEmpty = polled.isEmpty
        polled[ObjectIdentifier(listener)] = isCalled ? listener : nil
        if polled.isEmpty != wasEmpty, !isInRound { planRound() }
    }

    /// All listeners share one timer, whose interval counts from the end of a round. With a timer each, many names on a
    /// slow machine would always be due, and leave no time for reading.
    private func poll() {
        isInRound = true
        for listener in exchange(&polled, with: [:]).values { listener.onChange() }
        afterChanges()
        isInRound = false
        planRound()
    }

    private func planRound() { pollingAlarm.set(for: polled.isEmpty ? nil : loop.now + Self.pollingInterval) }

    private func serve() {
        distribute()
        for listener in exchange(&awaitingCallback, with: []) {
            listener.needsCallback = false
            listener.onChange()
        }
        afterChanges()
    }

    private func distribute() {
        source?.takeEvents { number, event in
            if number == nil { onOverflow() }
            known = KnownDirectories()
            let recipients = number.map { Array((listeners[$0] ?? [:]).values) } ?? listeners.values.flatMap(\.values)
            for listener in recipients where listener.hear(event(number.flatMap { listener.paths[$0] } ?? "")) {
                if !exchange(&listener.needsCallback, with: true) { awaitingCallback.append(listener) }
            }
        }
    }
}
