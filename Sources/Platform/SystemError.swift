import Libc
import Messages

package struct SystemError: Error, Equatable, CustomStringConvertible {
    package static let badDescriptor = SystemError(EBADF)
    package static let brokenPipe = SystemError(EPIPE)
    package static let connectionRefused = SystemError(ECONNREFUSED)
    package static let isDirectory = SystemError(EISDIR)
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
    /// Whether a program that could not be started might be at another time, or with other arguments.
    package var isAboutThisStart: Bool { isShortage || [E2BIG, ETXTBSY].contains(code) }
    /// Whether a path will be as unusable the next time.
    package var isAboutThePath: Bool {
        [EACCES, EPERM, ENOTDIR, EISDIR, EROFS, ENAMETOOLONG, ELOOP, EFBIG].contains(code)
    }
    /// For a file that is being opened this means that another process has a lease on it.
    package var wouldBlock: Bool { code == EAGAIN || code == EWOULDBLOCK }
}

/// Runs system calls, and names `subject` if one of them fails.
package func naming<Value>(_ subject: @autoclosure () -> String, _ calls: () throws -> Value) throws(Failure) -> Value {
    do {
        return try calls()
    } catch {
        throw error is SystemError ? Failure("\(subject()): \(error)") : Failure(error)
    }
}

/// Makes a call that returns -1 on failure, again if a signal interrupts it.
@discardableResult
func attempt<Value: BinaryInteger>(_ call: () -> Value) throws(SystemError) -> Value {
    while true {
        let value = call()
        if value != -1 { return value }
        if errno != EINTR { throw SystemError(errno) }
    }
}

/// Like `attempt`, with `nil` for a call that would have blocked.
func attemptNow<Value: BinaryInteger>(_ call: () -> Value) throws(SystemError) -> Value? {
    do {
        return try attempt(call)
    } catch {
        guard error.wouldBlock else { throw error }
        return nil
    }
}
