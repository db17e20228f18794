import Messages
import Records

/// What a run is to follow, and how.
package struct FollowSettings {
    /// The names of regular files, names that lead nowhere yet, and patterns.
    package var operands: [String] = []
    package var ownFiles = OwnFiles.Paths()
    /// Whether following stops once the present content of the files has been read.
    package var isOnce = false
    package var startsFromEnd = false
    package var hasState = false
    package var isText = true
    package var delimiter: [UInt8] = [.newline]
    /// The size of every record, if records have no delimiter.
    package var recordSize: Int?
    /// How many files may be open at once.
    package var descriptorLimit = Int.max

    package init() {}
}

/// A name that is to be followed, and how.
struct FollowedName {
    enum Role: Equatable {
        /// The name is followed for as long as the run lasts.
        case named
        /// The name has matched a pattern or is remembered, and is forgotten once its files are gone.
        case match
        /// The name is that of a rotation of another followed name. A file that a rotation brings here is read under the
        /// log's name first.
        case rotation(of: String)

        /// The stored name of the log that the name is a rotation of.
        var log: String? { if case .rotation(let log) = self { log } else { nil } }

        /// Whether lines may be lost because the file of a mark is gone. Matches are expected to be deleted in time.
        /// - Parameter isNameInUse: Whether another file has the name now, which suggests a rotation.
        func isLoss(_ mark: Mark, isNameInUse: Bool) -> Bool {
            mark.standing == .overdue || mark.size > mark.offset && mark.knowsContent || self == .named
                || self == .match && isNameInUse || !mark.knowsContent && mark.size > 0
        }
    }

    /// The name as the user would write it.
    let operand: String
    /// The absolute path, under which a state knows the name.
    let stored: String
    var role: Role
    /// The names of one series are read oldest file first. Different series are read side by side.
    var series: String
    /// Between files of a series that have the same time, the lower rank goes first.
    var rank = [Int.max]
    /// The directory that has to be there for a missing file to count as deleted.
    var root: String
    var isOnce: Bool
    var skipsToEnd = false
    /// Whether the name has turned up during the run.
    var isLate = false

    var forMessages: String { operand == "-" ? "standard input" : operand }
}

/// Something that the user has to be told.
package enum Message: Equatable {
    case notice(String)
    case warning(String)
    /// The run goes on, and its exit status shows the failure.
    case failure(String)
    /// A name that the user has given leads nowhere.
    case missing(operand: String, isAwaited: Bool)
}
