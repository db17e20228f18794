import Messages
import Platform

/// Opens each file that takes a followed name, as soon as it does.
final class NameOpener {
    struct Findings {
        /// The files that have had the name, oldest first. Some may have been found before.
        var files: [(descriptor: Descriptor, status: FileStatus)] = []
        /// How many files took the name and lost it again before they could be opened.
        var missed = 0
    }

    let watcher: NameWatcher
    private let operand: String
    private let console: any Messenger
    /// Why the name could not be opened, when that last happened.
    private(set) var lastError: SystemError?
    /// Whether the name leads to something that cannot be followed as a file.
    private(set) var isReplaced = false
    /// The file that has the name now, if it could not be held open because too many files are open.
    private var unopenedFile: FileStatus.Identity?
    /// Is called when no file of this name is open, and none can be opened for lack of descriptors.
    var onShortage: () -> Void = {}

    init(_ operand: String, watcher: NameWatcher, console: any Messenger) {
        self.operand = operand
        self.watcher = watcher
        self.console = console
    }

    var hasUnopenedFile: Bool { unopenedFile != nil }

    /// Whether the writer has begun to use a file that could not be opened yet.
    var isUnopenedFileInUse: Bool { hasUnopenedFile && (try? FileStatus(path: operand).size) ?? 0 > 0 }

    /// Opens the files that have had the name since the last call, unless they are in `queue`.
    /// - Parameter isFirstLook: Whether the run is only beginning, so that the caller judges any error.
    func look(besides queue: FileQueue, isFirstLook: Bool) -> Findings {
        var findings = Findings()
        let standardInput = operand == "-" && isFirstLook ? [NameWatcher.Bearer.file(.standardInput)] : []
        var held: [FileStatus.Identity] { queue.files.map(\.identity) + findings.files.map(\.status.identity) }
        for bearer in standardInput + watcher.look(evenWithoutNews: hasUnopenedFile) {
            switch bearer {
            case .file(let descriptor):
                guard let status = try? descriptor.status, !held.contains(status.identity) else { continue }
                if let unopenedFile, unopenedFile != status.identity {
                    console.report(
                        Failure("\(operand): a rotated file was missed, because too many others are still unread"))
                }
                isReplaced = status.isStandardOutput
                let hasRoom = isFirstLook || held.count < FileQueue.mostOpenFiles
                unopenedFile = hasRoom ? nil : status.identity
                if hasRoom, !isReplaced { findings.files.append((descriptor, status)) }
            case .missed:
                findings.missed += 1
            case .notRegular:
                isReplaced = true
            case .unreadable(let error):
                let isTemporary = error.wouldBlock || error.isShortage && !held.isEmpty
                if !isFirstLook, error != lastError, !isTemporary {
                    console.notice("\(operand): \(error); waiting until it can be read")
                }
                lastError = error
                if error.isShortage { tryAgainSoon(after: error, besides: held) }
            }
        }
        return findings
    }

    /// Arranges another try, after one failed because no descriptor was free or another process has a lease on the file.
    private func tryAgainSoon(after error: SystemError, besides held: [FileStatus.Identity]) {
        watcher.lookAgainSoon()
        guard !error.wouldBlock, let identity = try? FileStatus(path: operand).identity else { return }
        if !held.contains(identity) { unopenedFile = identity }
        if held.isEmpty { onShortage() }
    }
}
