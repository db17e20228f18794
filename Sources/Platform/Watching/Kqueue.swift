import Libc

#if !os(Linux)
    /// File notifications from kqueue. Each `add` method returns the number of the watch, or `nil` if changes to the
    /// file or directory would be missed. kqueue does not say which name in a directory has changed, so every listener
    /// that watches the directory has to check its own name.
    final class NewsSource {
        let descriptor: Descriptor
        private var directories: [FileStatus.Identity: (descriptor: Descriptor, changes: Int32)] = [:]

        init?() {
            guard let descriptor = try? Descriptor(adopting: attempt { kqueue() }) else { return nil }
            self.descriptor = descriptor
        }

        func add(passage path: String) -> Int32? { add(directory: path, NOTE_RENAME) }
        func add(junction path: String) -> Int32? {
            add(directory: path, NOTE_WRITE | NOTE_ATTRIB | NOTE_RENAME | NOTE_DELETE)
        }
        func add(file: Descriptor) -> Int32? { add(file, NOTE_WRITE | NOTE_EXTEND | NOTE_ATTRIB) }

        func remove(_ number: Int32) {
            _ = change(number, EV_DELETE, 0)
            directories = directories.filter { $0.value.descriptor.number != number }
        }

        /// Calls `take` for each pending event, with the number of its watch and a function that builds the event from
        /// the watched directory's path. The path is empty if the watch is on a file.
        func takeEvents(_ take: (Int32?, (String) -> FileNews.Event) -> Void) {
            var events = Array(repeating: kevent(), count: 256)
            var noTime = timespec()
            let count = kevent(descriptor.number, nil, 0, &events, 256, &noTime)
            for event in events.prefix(Int(max(count, 0))) {
                take(Int32(event.ident)) { $0.isEmpty ? .written : .other(nil) }
            }
        }

        private func add(directory path: String, _ changes: Int32) -> Int32? {
            guard let opened = try? Descriptor(adopting: attempt { open(path.cString, O_EVTONLY | O_CLOEXEC) }),
                let identity = try? opened.status.identity
            else { return nil }
            let known = directories[identity] ?? (opened, 0)
            guard let number = add(known.descriptor, known.changes | changes) else { return nil }
            directories[identity] = (known.descriptor, known.changes | changes)
            return number
        }

        /// On a file system that is not local, other machines write without this kernel knowing.
        private func add(_ file: Descriptor, _ changes: Int32) -> Int32? {
            var system = statfs()
            guard fstatfs(file.number, &system) == 0, system.f_flags & UInt32(MNT_LOCAL) != 0 else { return nil }
            return change(file.number, EV_ADD | EV_CLEAR, changes) ? file.number : nil
        }

        private func change(_ number: Int32, _ action: Int32, _ changes: Int32) -> Bool {
            var event = kevent(
                ident: UInt(number), filter: Int16(EVFILT_VNODE), flags: UInt16(action), fflags: UInt32(changes),
                data: 0, udata: nil)
            return kevent(descriptor.number, &event, 1, nil, 0, nil) == 0
        }
    }
#endif
