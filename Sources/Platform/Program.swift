import Libc
import Messages

/// An executable that has been found, with the environment that its processes get.
package final class Program {
    /// The length in bytes of the longest single argument that Linux accepts.
    package static let longestArgument = (128 << 10) - 1

    private let path: [CChar]
    private let environment: [(name: String, entry: UnsafeMutablePointer<CChar>?)]
    /// How many bytes of arguments, with their pointers, fit beside the environment.
    package let argumentSpace: Int

    /// Looks `name` up as a shell would. Fails with ENOENT if there is no such file, and with EACCES if no file of that
    /// name may be executed.
    package init(name: String, environment: [String]) throws(SystemError) {
        let directories = (ThisProcess.variable("PATH") ?? "/usr/local/bin:/usr/bin:/bin")
            .unicodeScalars.split(separator: ":", omittingEmptySubsequences: false)
        let isPath = name.utf8.contains(UInt8(ascii: "/"))
        let candidates = isPath ? [name] : directories.map { Path.join($0.isEmpty ? "." : String($0), name) }
        let files = candidates.filter { (try? FileStatus(path: $0).kind) == .regular }
        guard let found = files.first(where: { access($0.cString, X_OK) == 0 }) else {
            let exists = !files.isEmpty || (isPath && access(name.cString, F_OK) == 0)
            throw SystemError(exists ? EACCES : ENOENT)
        }
        path = found.cString
        self.environment = environment.map { (String($0.prefix { $0 != "=" }), strdup($0.cString)) }
        // Linux accepts no more than 6 MiB of arguments and environment, whatever the limit on the stack suggests.
        let totalSpace = min(sysconf(Int32(_SC_ARG_MAX)), 6 << 20)
        let reserve = 12288
        // Each variable also takes a closing NUL and a pointer of eight bytes.
        let environmentSize = environment.reduce(0) { $0 + $1.utf8.count + 9 }
        argumentSpace = totalSpace - reserve - environmentSize
    }

    deinit { for variable in environment { free(variable.entry) } }

    /// Advice to append to an error message if `word` was taken for an input file, but names a program and no file.
    package static func advice(onOperand word: String) -> String? {
        guard word != "-", (try? FileStatus(path: word)) == nil, (try? Program(name: word, environment: [])) != nil
        else { return nil }
        return "; to run \(word) for each record, put -x before it"
    }

    /// The interpreter that the `#!` line names, if the program is a script.
    package var interpreter: String? {
        let head = (try? Descriptor(path: String(systemString: path), .read).peek(256, at: 0)) ?? []
        guard head.starts(with: "#!".utf8) else { return nil }
        let line = head.dropFirst(2).prefix { $0 != UInt8(ascii: "\n") }
        let words = line.split(whereSeparator: " \t".utf8.contains)
        return words.first.map { String(systemBytes: $0) }
    }

    /// Starts a process in which no signal is blocked. A signal is ignored there only if pace itself was started with
    /// that signal ignored.
    /// - Parameter descriptors: The child's descriptors, numbered from 0. For `nil`, the child inherits this process's
    ///   descriptor of that number.
    /// - Parameter lock: A file that the child only has to keep open, under any number that scripts do not use.
    func spawn(
        arguments: [[UInt8]], variables: [String: [UInt8]], descriptors: [Descriptor?], lock: Descriptor?,
        inOwnGroup: Bool
    )
        throws(SystemError)
        -> pid_t
    {
        let inheritedLock = try lock.map { lock throws(SystemError) in
            Descriptor(try attempt { fcntl(lock.number, F_DUPFD, 10) })
        }
        defer { withExtendedLifetime(inheritedLock) {} }
        #if os(Linux)
            var actions = posix_spawn_file_actions_t()
            var attributes = posix_spawnattr_t()
        #else
            var actions: posix_spawn_file_actions_t?
            var attributes: posix_spawnattr_t?
        #endif
        posix_spawn_file_actions_init(&actions)
        posix_spawnattr_init(&attributes)
        let strings = (arguments + variables.map { "\($0)=".utf8 + $1 }).map { strdup($0.cString) }
        defer {
            posix_spawn_file_actions_destroy(&actions)
            posix_spawnattr_destroy(&attributes)
            for string in strings { free(string) }
        }
        for case (let number, let descriptor?) in descriptors.enumerated() {
            posix_spawn_file_actions_adddup2(&actions, descriptor.number, Int32(number))
        }
        var defaults = Signal.defaultInChildren
        var mask = sigset_t()
        posix_spawnattr_setsigdefault(&attributes, &defaults)
        posix_spawnattr_setsigmask(&attributes, &mask)
        let flags = POSIX_SPAWN_SETSIGDEF | POSIX_SPAWN_SETSIGMASK | (inOwnGroup ? POSIX_SPAWN_SETPGROUP : 0)
        posix_spawnattr_setflags(&attributes, Int16(flags))
        let inherited = environment.filter { variables[$0.name] == nil }.map(\.entry)
        var process: pid_t = 0
        let code = DescriptorLimit.withInheritedLimit {
            posix_spawn(
                &process, path, &actions, &attributes, strings.prefix(arguments.count) + [nil],
                inherited + strings.suffix(variables.count) + [nil])
        }
        guard code == 0 else { throw SystemError(code) }
        return process
    }
}
