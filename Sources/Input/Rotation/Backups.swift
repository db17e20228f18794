import Platform
import Records
import Resuming

/// Tells a backup of a log from a rotation. Both are named alike, but the lines of a backup are also still in the log.
extension GrowingFile {
    /// Whether this file is a copy that was taken of `log`, after which `log` was not truncated.
    func isBackup(of log: GrowingFile) -> Bool {
        guard let origin, let logOrigin = log.origin, knownSize > 0, !log.isPacked, log.begins(with: self) else {
            return false
        }
        // The rotations of one log are all named in the same way.
        if let label = origin.rotation?.scheme.label, let logLabel = logOrigin.rotation?.scheme.label, label != logLabel
        {
            return true
        }
        // A rotation and its successor can begin alike too, but they were not in use at the same time.
        let wasLogInUse =
            logOrigin.created ?? .min < modified && (logOrigin.rotation == nil || modified <= log.modified)
        return origin.rotation != nil && wasLogInUse && knownSize >= Self.openingSize
    }

    /// Whether fresh `copies` of this log are backups, although so little had been read that a truncated log could have
    /// got the same text again. The copies and the log must all bear the spot.
    func hasOnlyBackups(in copies: [GrowingFile], at spot: Bookmark.Spot) -> Bool {
        copies.allSatisfy(begins) && copies.contains { $0.holdsSomethingNew(after: spot) }
    }

    /// Whether the file goes on after `spot` with more than a repetition of its earlier lines.
    private func holdsSomethingNew(after spot: Bookmark.Spot) -> Bool {
        guard knownSize < Self.openingSize, let bytes = try? descriptor.peek(knownSize, at: 0) else { return true }
        let earlierLines = Set(bytes.prefix(spot.offset).split(separator: .newline))
        return !earlierLines.isSuperset(of: bytes.dropFirst(spot.offset).split(separator: .newline))
    }
}
