import Platform

/// Standard output could not be written.
struct OutputFailure: Error {
    let cause: any Error

    init(_ cause: any Error) {
        self.cause = cause
    }

    var isReaderGone: Bool { [SystemError(EPIPE), SystemError(ECONNRESET)].contains(cause as? SystemError) }
    var failure: Failure { Failure("standard output: \(cause)") }
}
