import Flow
import Messages
import Platform

/// Tells when a reader has taken all that was written.
package protocol Uptake: AnyObject {
    /// How many bytes are known to be untaken.
    var unread: Int { get }

    /// Calls `action` once, and never from inside.
    func whenTaken(_ action: @escaping () -> Void)
    /// Undoes what it has changed.
    func close()
}

extension Descriptor {
    /// Returns `nil` for a file, which takes everything at once.
    package func makeUptake(on loop: EventLoop) throws(Failure) -> (any Uptake)? {
        switch try? status.kind {
        case .socket:
            throw .usage(
                "--lockstep cannot see what the reader of a socket has taken; put a pipe between, or leave it out")
        case .pipe: PipeUptake(self, on: loop)
        default: isTerminal ? LineUptake(self, on: loop) : nil
        }
    }
}

/// A pipe that has been shrunk to one page has room exactly when it is empty. One that cannot be is looked at by the clock.
private final class PipeUptake: Uptake {
    private let pipe: Descriptor
    private let loop: EventLoop
    private let formerSize: Int
    private var waiting: (since: Duration, action: () -> Void)?
    private lazy var watch: Watch = Watch(pipe, for: .writable, on: loop, owner: self) { $0.look(hasRoom: true) }
    private lazy var alarm: any Alarm = loop.makeAlarm(.relaxed, for: self) { $0.look(hasRoom: false) }

    init(_ pipe: Descriptor, on loop: EventLoop) {
        (self.pipe, self.loop, formerSize) = (pipe, loop, pipe.pipeSize)
    }

    var unread: Int { pipe.unreadCount }

    func whenTaken(_ action: @escaping () -> Void) {
        pipe.resizePipe(to: 1)
        waiting = (loop.now, action)
        watch.isOn = true
    }

    func close() {
        pipe.enlargePipe(to: formerSize)
    }

    private func look(hasRoom: Bool) {
        watch.isOn = false
        guard unread > 0, let since = waiting?.since else {
            waiting.take()?.action()
            return
        }
        guard hasRoom else {
            // It may have been too full to shrink.
            pipe.resizePipe(to: 1)
            watch.isOn = true
            return
        }
        alarm.set(for: loop.now + min((loop.now - since) / 4 + .microseconds(200), .milliseconds(100)))
    }
}

/// A terminal or a serial line has taken what it has sent.
private final class LineUptake: Uptake {
    let unread = 0
    private let line: Descriptor
    private let loop: EventLoop

    init(_ line: Descriptor, on loop: EventLoop) {
        (self.line, self.loop) = (line, loop)
    }

    func whenTaken(_ action: @escaping () -> Void) {
        loop.offload({ [line] in line.drainTerminal() }, then: action)
    }

    func close() {}
}
