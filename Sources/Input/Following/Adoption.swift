import Platform

/// Decides whether a file that has taken a followed name is to be read under that name. It is not if it belongs to
/// another name, or is only a copy that the rotation of another name has made.
struct Adoption {
    let assignment: Assignment
    let following: Following

    /// Returns the file to read, or `nil` if the file is not to be read here as things stand. A file that another name
    /// has finished with is taken over at the place that it has reached.
    func adopt(_ file: GrowingFile) -> GrowingFile? {
        if let log = assignment.log { return adopt(file, besideLog: log) }
        let claims = following.claims
        guard let owner = claims.owner(of: file.identity), owner != assignment.operand else { return file }
        let known = claims.follower(of: owner)?.giveUpFormer(file.identity)
        if known == nil { claims.wait(for: file.identity, as: assignment.operand) }
        return known
    }

    private func adopt(_ found: GrowingFile, besideLog logName: String) -> GrowingFile? {
        guard let status = try? found.descriptor.status, status.size > 0 else { return nil }
        let file = GrowingFile(found.descriptor, status: status, isText: following.settings.isText)
        guard !isCopy(file, of: logName), let log = following.claims.follower(of: logName) else { return nil }
        // The log may have been truncated just before the comparison, and then claims its copy now.
        log.handleChange()
        let isClaimed = following.claims.owner(of: file.identity) ?? assignment.operand != assignment.operand
        return log.hasFoundItsFiles && !isClaimed && file.modified > log.readUpTo ? file : nil
    }

    /// A short file that was there before the job began may have the same text by chance.
    private func isCopy(_ file: GrowingFile, of logName: String) -> Bool {
        guard let log = Sibling(path: logName), log.created ?? .min <= file.modified,
            (try? log.open(isText: following.settings.isText))?.begins(with: file) == true
        else { return false }
        let created = FileSystem.creationTime(of: assignment.operand) ?? file.modified
        return file.knownSize >= GrowingFile.openingSize || created > following.roster.lastFileTimeBeforeJob
    }
}
