import Messages

/// Tells the user what is wrong with the operands and their directories, and says each thing once.
struct RosterReport {
    /// About how many descriptors a run needs besides those of the followed files.
    private static let otherDescriptors = 16

    private let settings: FollowSettings
    private let isFirstRun: Bool
    private var hasBegun = false
    /// The directories that could not be listed at the last look.
    private var errors: [String: DiskError] = [:]

    init(_ settings: FollowSettings, isFirstRun: Bool) {
        self.settings = settings
        self.isFirstRun = isFirstRun
    }

    /// Whether another look may soon succeed where the last one has failed.
    var isWorthRetrying: Bool { errors.values.contains(where: \.isTemporary) }

    /// - Throws: If following cannot begin at all.
    mutating func messages(about news: Roster.News, hasPatterns: Bool) throws(Failure) -> [Message] {
        var messages = exchange(&hasBegun, with: true) ? [] : try firstMessages(about: news, hasPatterns: hasPatterns)
        let earlier = exchange(&errors, with: [:])
        for (pattern, directory, error) in news.errors where error.kind != .missing {
            errors[directory] = error
            if earlier[directory] != error {
                messages.append(.failure("\(pattern.operand): \(directory) cannot be listed: \(error)"))
            }
        }
        return messages
    }

    private func firstMessages(about news: Roster.News, hasPatterns: Bool) throws(Failure) -> [Message] {
        var messages: [Message] = []
        for (pattern, directory, error) in news.errors where directory == pattern.root {
            guard error.kind == .missing, !settings.isOnce || !isFirstRun else {
                throw Failure("\(pattern.operand): its directory cannot be listed: \(error)")
            }
            let outlook = settings.isOnce ? "a later run will go on from the same place" : "waiting for it"
            messages.append(.warning("\(pattern.operand): its directory is missing; \(outlook)"))
        }
        for pattern in news.unmatched where isFirstRun || !settings.isOnce {
            messages.append(
                .notice("no file matches \(pattern.operand)" + (settings.isOnce ? "" : " yet; waiting for one")))
        }
        let count = news.names.count
        if count == 0, !hasPatterns, isFirstRun, let archive = settings.operands.first {
            throw Failure("\(archive) is compressed, and so is not followed; to pace its lines, unpack it into a pipe")
        }
        guard hasPatterns, count + Self.otherDescriptors > settings.descriptorLimit else { return messages }
        throw Failure(
            "\(count.counting("file")) are to be followed, but only \(settings.descriptorLimit) may be open at once; "
                + "raise ulimit -n to \(count + 100)")
    }
}
