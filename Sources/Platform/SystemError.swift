#if os(Linux)
    @_exported import Glibc
#else
    @_exported import Darwin
#endif

package struct SystemError: Error, Equatable, CustomStringConvertible {
    package let code: Int32

    package init(_ code: Int32) {
        self.code = code
    }

    package var description: String { String(cString: strerror(code)) }
    /// Whether processes, descriptors or memory have run out for now.
    package var isShortage: Bool { [EAGAIN, ENOMEM, EMFILE, ENFILE].contains(code) }
    package var wouldBlock: Bool { code == EAGAIN || code == EWOULDBLOCK }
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
