import Flow
import Messages
import Platform
import Units

/// Tells when a reader has taken all that was written.
package protocol Uptake: AnyObject {
    /// How many bytes the reader is known not to have taken yet.
    var unread: Int { get }

    /// Calls `action` once, when the reader has taken everything. The call never happens before this method returns.
    func whenTaken(_ action: @escaping () -> Void)
    /// Undoes any change made to the output, such as shrinking a pipe.
    func close()
}

extension Descriptor {
    /// Returns `nil` for a file, which takes everything at once.
    package func makeUptake(on loop: EventLoop) throws(Failure) -> (any Uptake)? {
        switch try? status.kind {
        case .socket:
            throw .usage(
                "--lockstep cannot see how much has been read from a socket; write to a pipe instead, or leave out --lockstep"
            )
        case .pipe: PipeUptake(self, on: loop)
        default: isTerminal ? TerminalUptake(self, on: loop) : nil
        }
    }
}

/// Detects an empty pipe by shrinking the pipe to one page, after which it has room exactly when it is empty. A pipe
/// that cannot be shrunk is polled on a timer.
package final class PipeUptake: Uptake {
    private let pipe: Descriptor
    private let loop: EventLoop
    private let formerSize: Int
    private var waiting: (since: Time, action: () -> Void)?
    private lazy var watch: Watch = Watch(pipe, for: .writable, on: loop, owner: self) {
        $0.checkWhetherEmpty(hasRoom: true)
    }
    private lazy var alarm: any Alarm = loop.makeAlarm(.relaxed, for: self) { $0.checkWhetherEmpty(hasRoom: false) }

    package init(_ pipe: Descriptor, on loop: EventLoop) {
        self.pipe = pipe
        self.loop = loop
        formerSize = pipe.pipeSize
    }

    package var unread: Int { pipe.unreadCount }

    package func whenTaken(_ action: @escaping () -> Void) {
        pipe.resizePipe(to: 1)
        waiting = (loop.now, action)
        watch.isOn = true
    }

    package func close() {
        pipe.enlargePipe(to: formerSize)
    }

    private func checkWhetherEmpty(hasRoom: Bool) {
        watch.isOn = false
        guard unread > 0, let since = waiting?.since else {
            waiting.take()?.action()
            return
        }
        guard hasRoom else {
            // The pipe may have been too full to shrink at the last attempt.
            pipe.resizePipe(to: 1)
            watch.isOn = true
            return
        }
        alarm.set(for: loop.now + min((loop.now - since) / 4 + .microseconds(200), .milliseconds(100)))
    }
}

/// For a terminal or a serial line, bytes count as taken once they have been transmitted.
private final class TerminalUptake: Uptake {
    let unread = 0
    private let line: Descriptor
    private let loop: EventLoop

    init(_ line: Descriptor, on loop: EventLoop) {
        self.line = line
        self.loop = loop
    }

    func whenTaken(_ action: @escaping () -> Void) {
        loop.offload({ [line] in line.drainTerminal() }, then: action)
    }

    func close() {}
}
