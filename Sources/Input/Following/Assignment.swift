import Resuming

/// A name that is to be followed, and how.
struct Assignment {
    enum Role: Equatable {
        /// The name is followed for as long as the run lasts.
        case named
        /// The name has matched a pattern, and is forgotten once its files are gone.
        case match
        /// The name is that of a rotation of another followed name. A file that a rotation brings here belongs to that
        /// other name, so only the files that this name has had of its own are read.
        case rotation(of: String)
        /// The file is gone, and only its compressed form is read.
        case compressed
    }

    let operand: String
    var role = Role.named
    /// The names of one series are read oldest file first. Different series are read side by side.
    var series: String
    /// Between files of a series that have the same time, the lower rank goes first.
    var rank = Int.max
    /// Where the name is to go on, and when it was last followed.
    var earlier: (bookmark: Bookmark, lastRun: Int)?
    /// Takes the place of `earlier` for a new name whose file has been compressed before it could be opened.
    var unseenSince: (bookmark: Bookmark, lastRun: Int)?
    var skipsToEnd = false
    /// Whether the name has turned up during the run.
    var isLate = false

    /// The log that the name is a rotation of.
    var log: String? { if case .rotation(let log) = role { log } else { nil } }

    /// Whether lines may be lost because the file of a spot is gone. Matching files are expected to be deleted in time.
    /// - Parameter isNameInUse: Whether another file has the name now, which suggests a rotation.
    func isLoss(_ spot: Bookmark.Spot, isNameInUse: Bool) -> Bool {
        let hadMore = spot.size > spot.offset
        switch role {
        case _ where spot.standing == .overdue, .named: return true
        case .match: return hadMore || isNameInUse
        case .rotation: return hadMore
        case .compressed: return false
        }
    }
}
