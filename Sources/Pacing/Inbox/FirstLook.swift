import Messages
import Records

/// Checks the first records for signs that the command line does not do what was meant.
package struct FirstLook {
    package enum Advice: Equatable {
        /// No healthy run brings this, so a job from cron is told too.
        case notice(String)
        case hint(String)
    }

    private static let sampleSize = 100

    /// The fields of --key-field that no record has had so far.
    package var keyFields: [Field] = []
    /// The end of a followed input is only the end of what is there so far.
    package var isFollowed = false
    /// Says what the very first record shows.
    package var advice: ((Record) -> Advice?)?
    /// Whether there are keys, and no record has had one so far.
    var lacksKey = false
    private var count = 0

    var isOver: Bool { advice == nil && !lacksKey && keyFields.isEmpty }

    mutating func look(at record: Record, hasKey: Bool) -> [Advice] {
        count += 1
        lacksKey = lacksKey && !hasKey
        keyFields.removeAll { $0.value(in: record) != nil }
        let first = advice.take()?(record).map { [$0] } ?? []
        return count == Self.sampleSize ? first + conclude() : first
    }

    /// Ends the look, because the sample is complete or the input has ended.
    mutating func conclude() -> [Advice] {
        guard count > 0 else { return [] }
        defer { (keyFields, lacksKey) = ([], false) }
        let subject = count == 1 ? "no record has" : "none of the first \(count) records has"
        let consequence = lacksKey ? ", so they are all paced together" : ""
        guard let field = keyFields.first else {
            return lacksKey ? [.hint("\(subject) a key\(consequence); check --key")] : []
        }
        let message = "\(subject) the field \(field)\(consequence); check --key-field"
        return [isFollowed && count < Self.sampleSize ? .hint(message) : .notice(message)]
    }
}

extension Step {
    init(_ advice: FirstLook.Advice) {
        switch advice {
        case .notice(let message): self = .notice(message)
        case .hint(let message): self = .hint(message)
        }
    }
}
