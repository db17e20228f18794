import CSystem
import Libc
import Messages

#if os(Linux)
    /// File notifications from inotify. Each `add` method returns the number of the watch, or `nil` if changes to the
    /// file or directory would be missed.
    final class NewsSource {
        /// The types of the file systems to which other machines can write without this kernel knowing: NFS, SMB (three
        /// kinds), FUSE, 9P, Ceph, AFS, Lustre, GPFS, GFS2, OCFS2 and VirtualBox.
        private static let remoteFileSystems: [UInt32] = [
            0x6969, 0x517B, 0xFF53_4D42, 0xFE53_4D42, 0x6573_5546, 0x0102_1997, 0x00C3_6400, 0x5346_414F, 0x0BD0_0BD0,
            0x4750_4653, 0x0116_1970, 0x7461_636F, 0x786F_4256,
        ]

        let descriptor: Descriptor
        private let space = UnsafeMutableRawBufferPointer.allocate(byteCount: 64 << 10, alignment: 8)

        init?() {
            guard let descriptor = try? Descriptor(adopting: attempt { inotify_init1(Int32(IN_NONBLOCK | IN_CLOEXEC)) })
            else { return nil }
            self.descriptor = descriptor
        }

        deinit { space.deallocate() }

        func add(passage path: String) -> Int32? { add(path, IN_MOVE_SELF) }

        func add(junction path: String) -> Int32? {
            guard let directory = try? Descriptor(path: path, .read), isLocal(directory) else { return nil }
            return add(path, IN_CREATE | IN_MOVE | IN_DELETE | IN_ATTRIB | IN_MOVE_SELF | IN_DELETE_SELF)
        }

        func add(file: Descriptor) -> Int32? {
            isLocal(file) ? add("/proc/self/fd/\(file.number)", IN_MODIFY) : nil
        }

        func remove(_ number: Int32) {
            inotify_rm_watch(descriptor.number, number)
        }

        /// Calls `take` for each pending event, with the number of its watch and a function that builds the event from
        /// the watched directory's path. The number is `nil` if the kernel has dropped events, which concerns every
        /// listener.
        func takeEvents(_ take: (Int32?, (String) -> FileNews.Event) -> Void) {
            var rest = space.prefix((try? descriptor.read(into: space)) ?? 0)
            while !rest.isEmpty {
                let header = rest.loadUnaligned(as: inotify_event.self)
                rest = rest.dropFirst(MemoryLayout<inotify_event>.size)
                let name = header.len == 0 ? nil : String(systemBytes: rest.prefix(Int(header.len)).prefix { $0 != 0 })
                rest = rest.dropFirst(Int(header.len))
                take(header.wd < 0 ? nil : header.wd) { directory in
                    Self.event(header, path: name.map { Path.join(directory, $0) })
                }
            }
        }

        private func isLocal(_ file: Descriptor) -> Bool {
            !Self.remoteFileSystems.contains(pace_file_system_type(file.number))
        }

        private func add(_ path: String, _ mask: Int32) -> Int32? {
            try? attempt { inotify_add_watch(descriptor.number, path.cString, UInt32(mask | IN_MASK_ADD)) }
        }

        private static func event(_ header: inotify_event, path: String?) -> FileNews.Event {
            switch (Int32(truncatingIfNeeded: header.mask), path) {
            case (IN_CREATE, let path?): .created(path)
            case (IN_MOVED_FROM, let path?): .movedAway(path, cookie: header.cookie)
            case (IN_MOVED_TO, let path?): .movedHere(path, cookie: header.cookie)
            case (IN_DELETE, let path?): .deleted(path)
            case (IN_MODIFY, _): .written
            default: .other(path)
            }
        }
    }
#endif
