import Flow
import Platform

/// The exit statuses. Where several apply, the later case wins.
enum ExitStatus: Int32, CaseIterable, Comparable {
    case success = 0
    case notYourTurn = 75
    case commandFailed = 123
    case overflow = 3
    case failure = 1
    case commandNotRunnable = 126
    case commandNotFound = 127
    case usage = 2

    static func < (lesser: ExitStatus, greater: ExitStatus) -> Bool {
        allCases.firstIndex(of: lesser)! < allCases.firstIndex(of: greater)!
    }
}

/// Something that went wrong, in words for the user.
struct Failure: Error, Equatable {
    var message: String
    var status: ExitStatus

    init(_ message: String, status: ExitStatus = .failure) {
        self.message = message
        self.status = status
    }

    init(_ subject: String, _ error: SystemError) {
        self.init("\(subject): \(error)")
    }

    init(_ error: any Error) {
        switch error {
        case let failure as Failure:
            self = failure
        case let overflow as BufferOverflow:
            let way = "raise --buffer or --buffer-bytes, or choose another --overflow"
            self.init("record \(overflow.position) did not fit into the buffer; \(way)", status: .overflow)
        default:
            self.init("\(error)")
        }
    }

    static func usage(_ message: String) -> Failure {
        Failure(message, status: .usage)
    }
}

/// Runs system calls, and names `subject` if one of them fails.
func naming<Value>(_ subject: @autoclosure () -> String, _ calls: () throws -> Value) throws(Failure) -> Value {
    do {
        return try calls()
    } catch {
        throw (error as? SystemError).map { Failure(subject(), $0) } ?? Failure(error)
    }
}
