import CSystem
import Libc

/// The kernel's news of files and directories. It cannot be had on every system, nor for every file.
final class Inotify {
    enum Event {
        case created(String)
        case movedAway(String, cookie: UInt32)
        case movedHere(String, cookie: UInt32)
        case deleted(String)
        case written
        /// Anything else that may have changed where a path leads.
        case other
    }

    let descriptor: Descriptor

    #if os(Linux)
        /// NFS, SMB (three kinds), FUSE, 9P, Ceph, AFS, Lustre, GPFS, GFS2, OCFS2 and VirtualBox, where other machines
        /// write without this kernel knowing.
        private static let remoteFileSystems: [UInt32] = [
            0x6969, 0x517B, 0xFF53_4D42, 0xFE53_4D42, 0x6573_5546, 0x0102_1997, 0x00C3_6400, 0x5346_414F, 0x0BD0_0BD0,
            0x4750_4653, 0x0116_1970, 0x7461_636F, 0x786F_4256,
        ]

        private var paths: [Int32: String] = [:]

        init?() {
            let number = inotify_init1(Int32(IN_NONBLOCK | IN_CLOEXEC))
            guard number >= 0 else { return nil }
            descriptor = Descriptor(number)
        }

        /// Watches just these, and says whether every change to them will be heard of.
        func watch(_ trace: Path.Trace?, files: [Descriptor]) -> Bool {
            let names = IN_CREATE | IN_MOVE | IN_DELETE | IN_ATTRIB | IN_MOVE_SELF | IN_DELETE_SELF
            let wanted =
                (trace?.passages ?? []).map { ($0, IN_MOVE_SELF) } + (trace?.junctions ?? []).map { ($0, names) }
                + files.map { ("/proc/self/fd/\($0.number)", IN_MODIFY) }
            var watched: [Int32: String] = [:]
            var isComplete = true
            for (path, mask) in wanted {
                let number = inotify_add_watch(descriptor.number, path.cString, UInt32(mask))
                watched[number] = path
                // A passage that may not be read is no reason to poll.
                guard mask != IN_MOVE_SELF else { continue }
                if number < 0 || Self.remoteFileSystems.contains(pace_file_system_type(path.cString)) {
                    isComplete = false
                }
            }
            for number in paths.keys where watched[number] == nil { inotify_rm_watch(descriptor.number, number) }
            paths = watched
            return isComplete
        }

        func takeEvents() -> [Event] {
            withUnsafeTemporaryAllocation(byteCount: 64 << 10, alignment: 8) { space in
                var events: [Event] = []
                var rest = space.prefix((try? descriptor.read(into: space)) ?? 0)
                while !rest.isEmpty {
                    let header = rest.loadUnaligned(as: inotify_event.self)
                    rest = rest.dropFirst(MemoryLayout<inotify_event>.size)
                    let name = String(systemBytes: rest.prefix(Int(header.len)).prefix { $0 != 0 })
                    rest = rest.dropFirst(Int(header.len))
                    events.append(Self.event(header, path: Path.join(paths[header.wd] ?? "", name)))
                }
                return events
            }
        }

        private static func event(_ header: inotify_event, path: String) -> Event {
            switch Int32(truncatingIfNeeded: header.mask) {
            case IN_CREATE: .created(path)
            case IN_MOVED_FROM: .movedAway(path, cookie: header.cookie)
            case IN_MOVED_TO: .movedHere(path, cookie: header.cookie)
            case IN_DELETE: .deleted(path)
            case IN_MODIFY: .written
            default: .other
            }
        }
    #else
        init?() { nil }
        func watch(_ trace: Path.Trace?, files: [Descriptor]) -> Bool { false }
        func takeEvents() -> [Event] { [] }
    #endif
}
