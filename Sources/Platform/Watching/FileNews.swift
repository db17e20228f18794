import Flow
import Libc

/// The kernel's news of files and directories, for any number of listeners on one descriptor. It cannot be had on
/// every system, nor for every file.
package final class FileNews {
    enum Event {
        case created(String)
        case movedAway(String, cookie: UInt32)
        case movedHere(String, cookie: UInt32)
        case deleted(String)
        case written
        /// Anything else that may have changed where a path leads, for one name or for all.
        case other(String?)
    }

    /// What one party hears of.
    final class Listener {
        fileprivate var paths: [Int32: String] = [:]
        fileprivate var isRoused = false
        /// Takes an event, and says whether it is worth a call of `onChange`.
        var hear: (Event) -> Bool = { _ in false }
        var onChange: () -> Void = {}
    }

    private struct Known {
        var directories: Set<String> = []
        var passages: [String: Int32] = [:]
        var junctions: [String: Int32] = [:]
    }

    private let source = NewsSource()
    private let onOverflow: () -> Void
    private var watch: Watch?
    private var listeners: [Int32: [ObjectIdentifier: Listener]] = [:]
    private var roused: [Listener] = []
    /// The directories that have been added since the last news. Many names share them.
    private var known = Known()
    private var alarm: (any Alarm)?

    /// - Parameter onOverflow: Is called when the kernel has had to leave news out. Everyone then looks again.
    package init(on loop: EventLoop, onOverflow: @escaping () -> Void) {
        self.onOverflow = onOverflow
        alarm = loop.makeAlarm(.relaxed, for: self) { $0.serve() }
        watch = source.map { source in Watch(source.descriptor, for: .readable, on: loop, owner: self) { $0.serve() } }
        watch?.isOn = true
    }

    func trace(_ path: String) -> Path.Trace { Path.trace(path, knowing: &known.directories) }

    /// Has a listener hear of just these, and says whether every change to them will be heard of.
    @discardableResult
    func watch(_ trace: Path.Trace?, files: [Descriptor], for listener: Listener) -> Bool {
        guard let source else { return false }
        // A passage that may not be read is no reason to poll.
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
                known = Known()
            }
        }
        return !needed.contains { $0 == nil }
    }

    /// Has a listener hear of one more file, with the same answer.
    func watch(_ file: Descriptor, for listener: Listener) -> Bool {
        guard let number = source?.add(file: file) else { return false }
        listener.paths[number] = ""
        listeners[number, default: [:]][ObjectIdentifier(listener)] = listener
        return true
    }

    /// Lets the listeners hear what has happened. They are called back afterwards.
    func catchUp() {
        distribute()
        if !roused.isEmpty { alarm?.set(for: .zero) }
    }

    private func serve() {
        distribute()
        for listener in exchange(&roused, with: []) {
            listener.isRoused = false
            listener.onChange()
        }
    }

    private func distribute() {
        source?.takeEvents { number, event in
            if number == nil { onOverflow() }
            known = Known()
            let audience = number.map { Array((listeners[$0] ?? [:]).values) } ?? listeners.values.flatMap(\.values)
            for listener in audience where listener.hear(event(number.flatMap { listener.paths[$0] } ?? "")) {
                if !exchange(&listener.isRoused, with: true) { roused.append(listener) }
            }
        }
    }
}
