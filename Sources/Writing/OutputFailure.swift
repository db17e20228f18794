import Messages
import Pacing
import Platform

extension Failure {
    /// Standard output could not be written.
    package init(writing error: any Error) {
        self.init("standard output: \(error)")
    }
}

extension Ending {
    package init(writing error: any Error) {
        self = (error as? SystemError)?.isReaderGone == true ? .readerLeft : .broken(Failure(writing: error))
    }
}
