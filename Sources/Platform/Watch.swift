import Libc

/// Calls its action again and again while the watch is on and its descriptor is ready.
/// By the time of a call, the descriptor may no longer be ready.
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

    /// Makes a watch that calls the object that keeps it. The watch must not outlive that owner.
    package convenience init<Owner: AnyObject>(
        _ descriptor: Descriptor, for event: Event, on loop: EventLoop, owner: Owner, action: @escaping (Owner) -> Void
    ) {
        self.init(descriptor, for: event, on: loop) { [unowned owner] in action(owner) }
    }

    deinit { if isOn { loop.setWatching(false, self) } }
}
