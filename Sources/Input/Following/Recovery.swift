import Messages
import Platform
import Resuming

/// Finds the lines that a followed name has lost sight of during a run, in the files beside that name.
struct Recovery {
    let assignment: Assignment
    let finder: RotationFinder
    let losses: LossReport
    let isOnce: Bool

    /// The files that take the place of a truncated file: the copies that were taken of it, and then the file itself from
    /// its beginning.
    /// - Throws: `StillUnpacking`, or an error if lines are known to be missing and the search for them has failed.
    func successors(ofTruncated file: GrowingFile, in queue: FileQueue) throws -> (
        files: [GrowingFile], isSeamless: Bool
    ) {
        let spot = file.spot(.open)
        let bookmark = Bookmark(since: file.lastTimeRead, spots: spot.isAtStart ? [] : [spot])
        var resumption: Resumption?
        // An empty file that has lost the name has been rotated by renaming, and has merely been written to.
        let mayHaveCopy = file.knownSize > 0 || (try? FileStatus(operand: assignment.operand).identity) == file.identity
        do {
            if mayHaveCopy {
                resumption = try finder.resume(
                    assignment, from: bookmark, lastRun: file.opened, besides: queue.openFiles)
            }
        } catch let error as Failure {
            if file.knownSize > file.offset { throw error }
        }
        // Nothing shows that an empty file has been truncated at all, unless a copy has been made since it was opened.
        let copies = (resumption?.files ?? []).filter {
            let isCopy = file.knownSize > 0 || $0.origin?.created ?? .max >= file.opened
            return isCopy && ($0.offset > 0 || !Self.isCompressedForm($0, ofAnyOf: queue.openFiles))
        }
        let hasContinuation = resumption?.gaps.isEmpty == true && resumption?.closedSpots.isEmpty == true
        let continuation = hasContinuation ? copies.first : nil
        // A run that begins between the copying and the truncation has already found the copy.
        let isCopyHeld =
            spot.isAtStart && queue.openFiles.contains { $0 !== file && $0.origin?.created ?? .min >= file.modified }
        if continuation?.isPacked != true, !isCopyHeld {
            losses.tellOfTruncation(losing: file.knownSize - max(continuation?.knownSize ?? 0, file.offset))
        }
        losses.tellOfUnproven(resumption?.unproven ?? [])

        let restarted = try file.restarted(hasCopy: !copies.isEmpty)
        if isOnce { restarted.end = file.knownSize == 0 && copies.isEmpty ? 0 : restarted.knownSize }
        return (copies + [restarted], spot.isAtStart || continuation?.offset == file.offset)
    }

    /// The files that have had the name after those in `queue`. Some of them vanished before they could be opened, and
    /// may have been compressed.
    func files(afterMissing count: Int, in queue: FileQueue) -> [GrowingFile] {
        let held = queue.openFiles
        let bookmark = Bookmark(since: (queue.files.last?.modified ?? queue.since) - 1, spots: [])
        let found = (try? finder.resume(assignment, from: bookmark, lastRun: .min, besides: held))?.files ?? []
        let newFiles = found.filter { !Self.isCompressedForm($0, ofAnyOf: held) }
        if newFiles.count(where: \.isArchive) < count { losses.tellOfMissedFile() }
        return newFiles
    }

    private static func isCompressedForm(_ file: GrowingFile, ofAnyOf held: [GrowingFile]) -> Bool {
        guard file.isArchive, let times = file.origin?.possibleTimes else { return false }
        return held.contains { other in
            // Only a file that has been removed can have been compressed.
            (try? other.descriptor.status).map { $0.isRemoved && times.contains($0.modified) && $0.size > 0 } == true
        }
    }
}
