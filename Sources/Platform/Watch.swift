import Libc

/// Calls its action for as long as it is on and its descriptor is ready. A call may find that it no longer is.
package final class Watch {
    package enum Event {
        case readable
        case writable
        /// The other end has gone.
        case hangUp

        var mask: Int16 {
            switch self {
            case .readable: Int16(POLLIN)
            case .writable: Int16(POLLOUT)
            case .hangUp: Int16(POLLHUP)
            }
        }
    }

    private let descriptor: Descriptor
    private let loop: EventLoop
    let entry: pollfd
    let action: () -> Void

    package var isOn = false {
        didSet { if isOn != oldValue { loop.setWatching(isOn, self) } }
    }

    package init(_ descriptor: Descriptor, for event: Event, on loop: EventLoop, action: @escaping () -> Void) {
        self.descriptor = descriptor
        self.loop = loop
        self.action = action
        entry = pollfd(fd: descriptor.number, events: event.mask, revents: 0)
    }

    deinit { if isOn { loop.setWatching(false, self) } }
}
