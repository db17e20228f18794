import Foundation
import Testing

@testable import Pacing

struct Outcome: Equatable {
    var out = ""
    var err = ""
    var status: Int32 = 0

    var lines: [String] { out.split(separator: "\n").map(String.init) }
    var words: String { out.split(whereSeparator: \.isWhitespace).joined(separator: " ") }
    /// The gaps between lines that begin with a number of seconds.
    var gaps: [Double] {
        let times = lines.compactMap { Double($0.prefix { $0 != " " }) }
        return zip(times, times.dropFirst()).map { $1 - $0 }
    }
}

let projectRoot = URL(filePath: #filePath).appending(path: "../../../..").standardized.path

private final class BundleMarker {}

/// Where the binary under test is: beside the tests, unless the environment names another build.
private let productDirectory = {
    if let directory = ProcessInfo.processInfo.environment["PACE_TEST_BINARY_DIRECTORY"] { return directory }
    let bundle = Bundle(for: BundleMarker.self).bundleURL
    return (bundle.pathExtension == "xctest" ? bundle.deletingLastPathComponent() : bundle).path
}()

/// Scripts wait on events with `await CONDITION`, never on the clock.
private let prelude = """
    await() { for _ in $(seq 4000); do eval "$*" 2>/dev/null && return; sleep 0.02; done; echo "never: $*"; exit 99; }
    has() { test "$(wc -l < "$1")" -ge "$2"; }
    state() { ps -o state= -p "$1" | cut -c 1; }
    gone() { ! kill -0 "$1" 2> /dev/null || test "$(state "$1")" = Z; }
    # ThreadSanitizer crashes if it cannot fill a temporary file, but does without one.
    limit_files() { ulimit -f "$1"; export TMPDIR=/nowhere; }
    mode() { ls -ld "$@" | cut -c 1-10; }
    wc() { command wc "$@" | sed 's/^ *//'; }

    """

private let shells = {
    let queue = OperationQueue()
    queue.maxConcurrentOperationCount = 4
    return queue
}()

func isInstalled(_ program: String) -> Bool {
    if program.hasPrefix("/") { return FileManager.default.isExecutableFile(atPath: program) }
    return (ProcessInfo.processInfo.environment["PATH"] ?? "").split(separator: ":").contains {
        FileManager.default.isExecutableFile(atPath: "\($0)/\(program)")
    }
}

/// Under CI nothing may be skipped, so a test that needs a missing program runs there, and fails.
func needs(_ program: String) -> ConditionTrait {
    .enabled(
        if: isInstalled(program) || ProcessInfo.processInfo.environment["CI"] != nil, "\(program) is not installed")
}

/// For a test of something that only Linux has.
func onLinux(_ feature: String) -> ConditionTrait {
    .enabled(if: FileManager.default.fileExists(atPath: "/proc/self"), "only Linux has \(feature)")
}

/// For a test whose input is so large that the debug build would take minutes. `make test-release` runs it.
func onReleaseBuild() -> ConditionTrait {
    .enabled(
        if: ProcessInfo.processInfo.environment["PACE_TEST_BINARY_DIRECTORY"] != nil, "the debug build is too slow")
}

/// Runs a bash script in an empty directory, with the real binary on its PATH.
func sh(_ script: String) async throws -> Outcome {
    try await withCheckedThrowingContinuation { continuation in
        shells.addOperation { continuation.resume(with: Result { try runShell(script) }) }
    }
}

private func runShell(_ script: String) throws -> Outcome {
    let root = FileManager.default.temporaryDirectory.appending(path: "pace-\(UUID().uuidString.prefix(8))")
    try FileManager.default.createDirectory(at: root.appending(path: "work"), withIntermediateDirectories: true)
    defer { try? FileManager.default.removeItem(at: root) }
    try Data((prelude + script).utf8).write(to: root.appending(path: "script"))
    let inherited = ProcessInfo.processInfo.environment
    let environment =
        [
            "PATH=\(productDirectory):\(inherited["PATH"] ?? "")", "HOME=\(root.path)/work", "TZ=UTC",
            "ROOT=\(projectRoot)",
        ]
        + ["LANG=C.UTF-8", "TERM=xterm"] + inherited.filter { $0.key.hasSuffix("SAN_OPTIONS") }.map { "\($0)=\($1)" }
    let launch = #"cd "$HOME" && exec bash ../script < /dev/null > ../out 2> ../err"#
    let group = try spawnGroup(["/bin/sh", "-c", launch], environment: environment)
    let watchdog = DispatchWorkItem { kill(-group, SIGKILL) }
    DispatchQueue(label: "watchdog").asyncAfter(deadline: .now() + 300, execute: watchdog)
    var status: Int32 = 0
    while waitpid(group, &status, 0) == -1, errno == EINTR {}
    watchdog.cancel()
    kill(-group, SIGKILL)
    let texts = try ["out", "err"].map {
        String(decoding: try Data(contentsOf: root.appending(path: $0)), as: UTF8.self)
    }
    return Outcome(out: texts[0], err: texts[1], status: status & 0x7F == 0 ? status >> 8 : 128 + status & 0x7F)
}

/// Starts a process group with default signals, whatever the test runner has done to its own.
private func spawnGroup(_ words: [String], environment: [String]) throws -> pid_t {
    #if os(Linux)
        var attributes = posix_spawnattr_t()
    #else
        var attributes: posix_spawnattr_t?
    #endif
    var (all, none) = (sigset_t(), sigset_t())
    withUnsafeMutableBytes(of: &all) { _ = $0.initializeMemory(as: UInt8.self, repeating: 0xFF) }
    posix_spawnattr_init(&attributes)
    defer { posix_spawnattr_destroy(&attributes) }
    posix_spawnattr_setsigdefault(&attributes, &all)
    posix_spawnattr_setsigmask(&attributes, &none)
    posix_spawnattr_setflags(&attributes, Int16(POSIX_SPAWN_SETSIGDEF | POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETPGROUP))
    let (argv, envp) = (words.map { strdup($0) }, environment.map { strdup($0) })
    defer { for string in argv + envp { free(string) } }
    var process: pid_t = 0
    let code = posix_spawn(&process, words[0], nil, &attributes, argv + [nil], envp + [nil])
    guard code == 0 else { throw POSIXError(POSIXErrorCode(rawValue: code)!) }
    return process
}
