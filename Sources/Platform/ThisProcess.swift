import CSystem
import Libc
import Units

package enum ThisProcess {
    /// The arguments after the program's name.
    package static var arguments: [String] { Array(strings(in: pace_arguments()).dropFirst()) }

    /// Every `NAME=value`.
    package static var environment: [String] { strings(in: pace_environment()) }

    /// The value of an environment variable, unless it is unset or empty.
    package static func variable(_ name: String) -> String? {
        getenv(name).map { String(systemString: $0) }.flatMap { $0.isEmpty ? nil : $0 }
    }

    package static var temporaryDirectory: String { variable("TMPDIR") ?? "/tmp" }

    package static var home: String? {
        if let home = variable("HOME") { return home }
        pace_use_built_in_name_services()
        return getpwuid(getuid())?.pointee.pw_dir.map { String(systemString: $0) }
    }

    /// Puts a descriptor that fails in the place of each standard one that is closed, or the next file to be opened
    /// would take that place.
    package static func reserveStandardDescriptors() {
        for number in Int32(0)...2 where fcntl(number, F_GETFD) == -1 {
            _ = open("/dev/null", number == STDIN_FILENO ? O_WRONLY : O_RDONLY)
        }
    }

    /// Blocks the thread, so it is only for the moments before and after a run.
    package static func sleep(for duration: Time) {
        var rest = timespec(tv_sec: duration.wholeSeconds, tv_nsec: duration.nanoseconds % 1_000_000_000)
        while case var wanted = rest, nanosleep(&wanted, &rest) == -1, errno == EINTR {}
    }

    /// Ends at once. Nothing is buffered in libc, so there is nothing to flush.
    package static func exit(_ status: Int32) -> Never {
        _exit(status)
    }

    private static func strings(in list: UnsafePointer<UnsafeMutablePointer<CChar>?>) -> [String] {
        var strings: [String] = []
        while let string = list[strings.count] { strings.append(String(systemString: string)) }
        return strings
    }
}
