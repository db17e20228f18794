import Dispatch
import Flow
import Libc
import Units

/// The real scheduler: one serial queue, with Dispatch timers for time and `poll` for descriptors.
///
/// Dispatch's read and write sources lose events on Linux, so the main thread waits in `poll`. It enters the queue
/// with `sync`, which runs on the calling thread: a stream that never has to wait for a timer needs no second thread.
package final class EventLoop: Scheduler, @unchecked Sendable {
    let queue = DispatchQueue(label: "pace")
    let start = DispatchTime.now().uptimeNanoseconds
    private let onQueue = DispatchSpecificKey<Void>()
    private let mainThread = pthread_self()
    /// What a timer's thread has left for the main thread to do.
    private var actionsForMainThread: [() -> Void] = []
    private var watches: [Unmanaged<Watch>] = []
    private var isPolling = false
    private var awakeUntil: Time?
    /// A pipe that wakes the main thread from `poll`. Signals are forwarded to it, and a timer's thread writes a
    /// zero.
    private let wakePipe: (reader: Descriptor, writer: Descriptor)
    /// The action for each signal, indexed by the signal's number.
    private var echoes = SignalEchoes()
    private var signalActions = [((Signal) -> Void)?](repeating: nil, count: 32)

    /// There is only one, because it collects every child of the process.
    package private(set) lazy var children = Children(on: self)

    package init() throws(SystemError) {
        let pipe = try Descriptor.makePipe()
        wakePipe = (pipe.reader.nonBlocking(), pipe.writer.nonBlocking())
        queue.setSpecific(key: onQueue, value: ())
    }

    package var now: Time { .nanoseconds(Int(DispatchTime.now().uptimeNanoseconds - start)) }

    package var longestSpin: Time { .microseconds(125) }

    package func spin(until time: Time) {
        while now < time {}
    }

    package func makeAlarm(_ precision: Precision, _ action: @escaping () -> Void) -> any Alarm {
        DispatchAlarm(on: self, precision: precision, action: action)
    }

    package func perform(_ action: @escaping @Sendable () -> Void) {
        if DispatchQueue.getSpecific(key: onQueue) != nil { action() } else { queue.async(execute: action) }
    }

    /// Runs `action` on the main thread, before another descriptor or signal is served. The caller must be on the queue.
    ///
    /// Dispatch blocks signals on its own threads, so only the main thread can be sure to find every signal that has
    /// been sent so far.
    package func performOnMainThread(_ action: @escaping () -> Void) {
        guard pthread_equal(pthread_self(), mainThread) == 0 else { return action() }
        actionsForMainThread.append(action)
        wakeMainThread()
    }

    /// Looks at the descriptors without sleeping until `time`, or until one of them is ready.
    package func stayAwake(until time: Time) {
        awakeUntil = time
    }

    /// Runs `action` on the queue whenever the signal comes, unless it was ignored when the program started.
    package func handle(_ signal: Signal, _ action: @escaping (Signal) -> Void) {
        signalActions[Int(signal.number)] = action
        signal.forward(to: wakePipe.writer)
    }

    /// Runs `begin` on the queue, and then serves descriptors and signals until somebody ends the process.
    /// - Parameter begin: Returns the object that must stay alive while the loop runs.
    package func run(_ begin: () -> AnyObject) -> Never {
        let wakeWatch = Watch(wakePipe.reader, for: .readable, on: self, owner: self) { $0.handleSignals() }
        let root = queue.sync {
            wakeWatch.isOn = true
            return begin()
        }
        var entries: [pollfd] = []
        while true {
            let awakeUntil = queue.sync {
                isPolling = false
                while !actionsForMainThread.isEmpty { actionsForMainThread.removeFirst()() }
                for entry in entries where entry.revents != 0 { serve(entry) }
                entries.removeAll(keepingCapacity: true)
                for watch in watches { entries.append(watch.takeUnretainedValue().entry) }
                isPolling = true
                return self.awakeUntil.take()
            }
            wait(for: &entries, awakeUntil: awakeUntil)
            withExtendedLifetime((root, wakeWatch)) {}
        }
    }

    private func wait(for entries: inout [pollfd], awakeUntil: Time?) {
        while let awakeUntil, now < awakeUntil {
            if Readiness.native.wait(for: &entries, milliseconds: 0) != 0 { return }
            // The process that is waited for may need this very core.
            sched_yield()
        }
        Readiness.native.wait(for: &entries, milliseconds: nil)
    }

    /// For the last steps of a run, when nothing else is served: blocks until `descriptor` has room or the time is up.
    /// - Returns: The signal, if one that ends the run has come.
    package func waitForSignal(orRoomIn descriptor: Descriptor, for timeout: Time?) -> Signal? {
        _ = Descriptor.wait(until: [(descriptor, .writable), (wakePipe.reader, .readable)], for: timeout)
        return takeEndingSignal()
    }

    /// For the last steps of a run: blocks until a signal that ends the run has come, or the time is up.
    package func waitForSignal(for timeout: Time) -> Signal? {
        let deadline = now + timeout
        repeat {
            _ = wakePipe.reader.wait(until: .readable, for: max(deadline - now, .zero))
            if let signal = takeEndingSignal() { return signal }
        } while now < deadline
        return nil
    }

    private func takeEndingSignal() -> Signal? {
        takeSignals().first { signal in Signal.endings.contains { $0.number == signal.number } }
    }

    func setWatching(_ isOn: Bool, _ watch: Watch) {
        if isOn {
            watches.append(.passUnretained(watch))
        } else {
            watches.removeAll { $0.toOpaque() == Unmanaged.passUnretained(watch).toOpaque() }
        }
        // A timer's action may change the watches while the main thread waits in `poll` for the old ones.
        wakeMainThread()
    }

    private func wakeMainThread() {
        guard isPolling else { return }
        isPolling = false
        try? wakePipe.writer.writeAll([0])
    }

    private func serve(_ entry: pollfd) {
        watches.lazy.map { $0.takeUnretainedValue() }
            .first { $0.entry.fd == entry.fd && $0.entry.events == entry.events }?.action()
    }

    private func takeSignals() -> [Signal] {
        ((try? wakePipe.reader.read(upTo: 256)) ?? []).map(Signal.init(forwarded:)).filter { echoes.isNew($0, at: now) }
    }

    private func handleSignals() {
        let signals = takeSignals()
        // SIGCHLD is handled last. pace must learn of a Ctrl-C first, so that a child which the Ctrl-C ended does not
        // count as having failed.
        for signal in signals.filter({ $0 != .childChanged }) + signals.filter({ $0 == .childChanged }).prefix(1) {
            signalActions[Int(signal.number)]?(signal)
        }
    }
}
