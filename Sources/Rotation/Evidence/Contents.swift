import Records

/// A request to unpack a compressed file.
package struct Unpacking {
    package enum Outcome {
        /// - Parameter isWhole: Whether the file holds all the content, and not only the beginning that was asked for.
        case content(any OpenFile, isWhole: Bool)
        case failed(reason: String)
    }

    package let archive: any OpenFile
    package let compression: Compression
    /// If this is `false`, the work can stop after the first `Beginning.size` bytes that follow any leading NULs.
    package let wantsAll: Bool
}

/// Shows what is in files, whether they are compressed or not. What has to be unpacked first becomes a request, and the
/// answer is then `pending` until the outcome of that request has been entered.
final class Contents {
    enum Sight<Value> {
        case seen(Value)
        case pending
        case cannotUnpack(reason: String)
        case unreadable(DiskError)

        var value: Value? { if case .seen(let value) = self { value } else { nil } }
    }

    /// A file as long as it is unchanged, under any name.
    private struct Version: Hashable {
        let id: FileID
        let size: Int
        let modified: Int

        init(_ file: FileFacts) { (id, size, modified) = (file.id, file.size, file.modified) }
    }

    private struct Known {
        var beginning: Beginning?
        var isPacked = false
        /// The content of a compressed file, or why there is none.
        var unpacked: Content?
        var fault: String?
        var isRequested = false
    }

    let isText: Bool
    private let disk: any Disk
    private var known: [Version: Known] = [:]
    private var requests: [Unpacking] = []
    private var openRequests = 0
    /// A file is often wanted whole just after its beginning has been looked at.
    private var lastOpened: (version: Version, content: Content)?
    /// How many answers have been `pending`, and how many paths have led to another file than the one that was asked
    /// about. A conclusion holds only if neither count has risen on the way to it.
    private(set) var pendingAnswers = 0
    private(set) var surprises = 0

    init(on disk: any Disk, isText: Bool) {
        self.disk = disk
        self.isText = isText
    }

    /// Whether the outcome of a request has yet to be entered.
    var isWaiting: Bool { openRequests > 0 }

    func takeRequests() -> [Unpacking] { exchange(&requests, with: []) }

    func enter(_ outcome: Unpacking.Outcome, of request: Unpacking) {
        openRequests -= 1
        var entry = Known(isPacked: true)
        switch outcome {
        case .failed(let reason):
            entry.fault = reason
        case .content(let file, let isWhole):
            do {
                let content = try Content(of: file, size: file.facts.size, isText: isText)
                if Compression(beginning: content.beginning.bytes) == nil {
                    (entry.beginning, entry.unpacked) = (content.beginning, isWhole ? content : nil)
                } else {
                    entry.fault = "it has been compressed twice"
                }
            } catch {
                entry.fault = error.description
            }
        }
        known[Version(request.archive.facts)] = entry
    }

    /// Gives back the memory and the room on the disk that earlier answers have taken.
    func forget() {
        if !known.isEmpty { known = [:] }
        lastOpened = nil
    }

    /// Whether a file has turned out to be compressed.
    func isPacked(_ file: FileFacts) -> Bool { known[Version(file)]?.isPacked == true }

    func beginning(of file: FileFacts) -> Sight<Beginning> {
        if let beginning = known[Version(file)]?.beginning { return .seen(beginning) }
        switch look(at: file, wantsAll: false, opened: { () throws(DiskError) in try raw(file) }) {
        case .seen(let content): return .seen(content.beginning)
        case .pending: return .pending
        case .cannotUnpack(let reason): return .cannotUnpack(reason: reason)
        case .unreadable(let error): return .unreadable(error)
        }
    }

    func content(of file: FileFacts) -> Sight<Content> {
        look(at: file, wantsAll: true) { () throws(DiskError) in try raw(file) }
    }

    /// The same for a file that is open already.
    func content(ofRaw raw: Content) -> Sight<Content> { look(at: raw.file.facts, wantsAll: true) { raw } }

    /// The bytes of a file as they lie on the disk.
    func raw(_ file: FileFacts) throws(DiskError) -> Content {
        if let lastOpened, lastOpened.version == Version(file) { return lastOpened.content }
        lastOpened = nil
        do throws(DiskError) {
            let opened = try disk.open(file.path)
            guard opened.facts.id == file.id else { throw DiskError(.missing, "it has been renamed") }
            let content = try Content(of: opened, size: opened.facts.size, isText: isText)
            lastOpened = (Version(file), content)
            return content
        } catch {
            if error.kind == .missing { surprises += 1 }
            throw error
        }
    }

    /// Whether bytes are compressed. If they are in no known format, the file's name has to agree.
    static func isPacked(_ raw: Content) -> Bool {
        Compression(beginning: raw.beginning.bytes) != nil
            || raw.file.facts.isNamedAsArchive && raw.beginning.bytes.contains { $0 < .tab || $0 >= 0xF8 }
    }

    private func look(at file: FileFacts, wantsAll: Bool, opened: () throws(DiskError) -> Content) -> Sight<Content> {
        var entry = known[Version(file)] ?? Known()
        if let content = entry.unpacked { return .seen(content) }
        if let reason = entry.fault { return .cannotUnpack(reason: reason) }
        if !entry.isRequested {
            let raw: Content
            do { raw = try opened() } catch { return .unreadable(error) }
            guard Self.isPacked(raw) else {
                known[Version(file)] = Known(beginning: raw.beginning)
                return .seen(raw)
            }
            // A file that is still being compressed has grown since it was listed. Its outcome would go under another
            // version, and the same question would then be asked for ever.
            guard Version(raw.file.facts) == Version(file) else { return .cannotUnpack(reason: "it is being written") }
            entry.isPacked = true
            guard let compression = Compression(beginning: raw.beginning.bytes) else {
                known[Version(file)] = Known(isPacked: true, fault: "its first bytes are those of no known format")
                return look(at: file, wantsAll: wantsAll, opened: opened)
            }
            entry.isRequested = true
            openRequests += 1
            known[Version(file)] = entry
            requests.append(Unpacking(archive: raw.file, compression: compression, wantsAll: wantsAll))
        }
        pendingAnswers += 1
        return .pending
    }
}
