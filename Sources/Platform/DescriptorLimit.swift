import CSystem
import Libc

/// How many files may be open at once. pace raises its own soft limit when it reaches that limit, and its commands get
/// the limit that pace has inherited.
package enum DescriptorLimit {
    package static let inherited: Int = sysconf(Int32(_SC_OPEN_MAX))
    package static var highest: Int { max(pace_most_descriptors(), inherited) }

    /// The four highest numbers below the inherited limit that are free. They are kept in reserve, because Dispatch traps
    /// if it finds no descriptor for its timers.
    private static let spares: Range<Int32> = {
        let limit = Int32(clamping: inherited)
        let free = (0..<limit).reversed().lazy.filter { fcntl($0, F_GETFD) == -1 }
        return (free.dropFirst(3).first { _ in true } ?? 0)..<limit
    }()

    /// Only ever changes from `false` to `true`, on the queue.
    nonisolated(unsafe) private static var isRaised = false

    /// Moves a new descriptor beyond the inherited limit if it has taken a spare number. If that fails, it is closed.
    static func makingRoom(for number: Int32) throws(SystemError) -> Int32 {
        guard spares.contains(number) else { return number }
        defer { close(number) }
        if !exchange(&isRaised, with: true) { pace_limit_descriptors(highest) }
        let moved = fcntl(number, F_DUPFD_CLOEXEC, spares.upperBound)
        guard moved >= 0 else { throw SystemError(EMFILE) }
        return moved
    }

    /// `posix_spawn` cannot set a limit for the new process alone. The spare numbers serve other threads meanwhile.
    static func withInheritedLimit<Value>(_ spawn: () -> Value) -> Value {
        guard isRaised else { return spawn() }
        pace_limit_descriptors(inherited)
        defer { pace_limit_descriptors(highest) }
        return spawn()
    }
}
