import Libc
import Messages

/// The `errno` of a system call that failed.
package struct SystemError: Error, Equatable, CustomStringConvertible {
    package static let badDescriptor = SystemError(EBADF)
    package static let brokenPipe = SystemError(EPIPE)
    package static let connectionRefused = SystemError(ECONNREFUSED)
    package static let inputOutput = SystemError(EIO)
    package static let isDirectory = SystemError(EISDIR)
    package static let notADirectory = SystemError(ENOTDIR)
    package static let notAProgram = SystemError(ENOEXEC)
    package static let notFound = SystemError(ENOENT)

    let code: Int32

    init(_ code: Int32) {
        self.code = code
    }

    package var description: String { String(cString: strerror(code)) + (code == EMFILE ? "; raise ulimit -n" : "") }
    /// Whether processes, descriptors or memory have run out for now.
    package var isShortage: Bool { [EAGAIN, ENOMEM, EMFILE, ENFILE].contains(code) }
    package var isReaderGone: Bool { [EPIPE, ECONNRESET].contains(code) }
    /// Whether a program that failed to start with this error might start at another time, or with other arguments.
    package var isAboutThisStart: Bool { isShortage || [E2BIG, ETXTBSY].contains(code) }
    /// Whether the error lies in the path or its file, so that another try would fail in the same way.
    package var isAboutThePath: Bool {
        [EACCES, EPERM, ENOTDIR, EISDIR, EROFS, ENAMETOOLONG, ELOOP, EFBIG].contains(code)
    }
    /// Whether the call would have had to wait. When a file is being opened, this means that another process has a
    /// lease on the file.
    package var wouldBlock: Bool { code == EAGAIN || code == EWOULDBLOCK }
}

/// Runs `calls`. If a system call among them fails, throws a failure whose message begins with `subject`.
package func naming<Value>(_ subject: @autoclosure () -> String, _ calls: () throws -> Value) throws(Failure) -> Value {
    do {
        return try calls()
    } catch {
        throw error is SystemError ? Failure("\(subject()): \(error)") : Failure(error)
    }
}

/// Makes a system call that returns -1 on failure, and repeats the call if a signal interrupts it.
@discardableResult
func attempt<Value: BinaryInteger>(_ call: () -> Value) throws(SystemError) -> Value {
    while true {
        let value = call()
        if value != -1 { return value }
        if errno != EINTR { throw SystemError(errno) }
    }
}

/// Works like `attempt`, but returns `nil` if the call would have blocked.
func attemptNow<Value: BinaryInteger>(_ call: () -> Value) throws(SystemError) -> Value? {
    do {
        return try attempt(call)
    } catch {
        guard error.wouldBlock else { throw error }
        return nil
    }
}
