import Platform

/// Decides whether a file that has taken a followed name is to be read under that name. It is not if it belongs to
/// another name, or is only a copy that the rotation of another name has made.
struct Adoption {
    let assignment: Assignment
    let following: Following

    /// Returns the file to read, or `nil` if the file is not to be read here as things stand. A file that another name
    /// has finished with is taken over at the place that it has reached.
    func adopt(_ file: GrowingFile) -> GrowingFile? {
        let claims = following.claims
        let log = assignment.log.flatMap(claims.follower)
        // The log may have been truncated just now, and then claims its copy.
        log?.handleChange()
        if let owner = claims.owner(of: file.identity), owner != assignment.operand {
            guard assignment.log == nil else { return nil }
            let known = claims.follower(of: owner)?.giveUpFormer(file.identity)
            if known == nil { claims.wait(for: file.identity, as: assignment.operand) }
            return known
        }
        guard let logName = assignment.log else { return file }
        guard let log, log.hasFoundItsFiles, let status = try? file.descriptor.status else { return nil }
        let now = GrowingFile(file.descriptor, status: status, isText: following.settings.isText)
        return status.size == 0 || status.modified <= log.readUpTo || isCopy(now, of: logName) ? nil : now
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
