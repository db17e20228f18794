import Messages
import Records

/// What has become of some records, for good.
package struct Settlement {
    package let runs: [Run]
    package let fate: Fate
    /// The release that they went in, if any, when it first began, and how often it was tried.
    package var release: (number: Int, began: Duration, attempts: Int)?
    package var notes = Notes()
}

package enum Fate: Equatable {
    case released
    case dropped(DropCause)
    case failed(Failure)
    /// The stream ended early.
    case unsent
}

package enum DropCause {
    case overflow
    /// It waited longer than allowed.
    case age
    /// An option exists to leave it out.
    case intended
}
