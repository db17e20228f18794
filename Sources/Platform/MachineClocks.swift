import Libc
import Units

/// A reading of the clocks that all processes on a machine share.
package struct MachineClocks {
    /// An identifier that differs from one boot to the next.
    package var boot: String
    /// The time since the boot, including any time for which the machine was suspended.
    package var uptime: Time
    package var wall: Time

    package init(boot: String, uptime: Time, wall: Time) {
        self.boot = boot
        self.uptime = uptime
        self.wall = wall
    }

    package static func now() -> MachineClocks {
        #if os(Linux)
            let clock = CLOCK_BOOTTIME
        #else
            let clock = CLOCK_MONOTONIC
        #endif
        return MachineClocks(boot: boot, uptime: Time(clock: clock), wall: WallClock.now)
    }

    /// If the system has no identifier for the boot, each process makes up a random one. Every process then looks like
    /// a new boot, so the time between processes is measured by the wall clock.
    private static let boot: String = {
        #if os(Linux)
            let bytes = (try? Descriptor(path: "/proc/sys/kernel/random/boot_id", .read).read(upTo: 36)) ?? []
        #else
            var bytes = [UInt8](repeating: 0, count: 64)
            var size = bytes.count
            sysctlbyname("kern.bootsessionuuid", &bytes, &size, nil, 0)
        #endif
        let name = String(decoding: bytes.prefix { $0 > 0x20 }, as: UTF8.self)
        return name.isEmpty ? String(UInt64.random(in: 0 ... .max), radix: 16) : name
    }()
}
