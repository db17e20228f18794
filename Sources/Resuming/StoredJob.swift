import Messages
import Platform

/// A job as its state file and its spool describe it.
struct StoredJob {
    let text: StateText
    let spool: ResultSpool
    /// Whether the last entries of the state were left out, because a power cut has lost results that they count.
    let wasRolledBack: Bool
    /// When the file was last written, in nanoseconds since 1970.
    let lastWritten: Int

    /// Reads a state without locking it. A file that does not exist counts as empty. The spool is not checked, because
    /// a run may be changing it.
    init(peekingAt path: String) throws(Failure) {
        try Self.refuseUnlessRegular(path)
        let file = try naming("--state: \(path)") { () throws -> Descriptor? in
            do throws(SystemError) { return try Descriptor(path: path, .read) } catch {
                guard error == .notFound else { throw error }
                return nil
            }
        }
        text = try Self.parse(file, at: path)
        lastWritten = (try? file?.status.modified) ?? .max
        spool = ResultSpool(besideState: path)
        wasRolledBack = false
    }

    init(in journal: Journal, at path: String) throws(Failure) {
        lastWritten = (try? journal.file.status.modified) ?? .max
        let spool = ResultSpool(besideState: path)
        func firstDamagedResult(in text: StateText) throws(Failure) -> KeptResult? {
            try naming("--state: the results that are kept beside \(path)") {
                try spool.firstDamaged(among: text.progress?.results.kept ?? [])
            }
        }
        var text = try Self.parse(journal.file, at: path)
        let lost = try firstDamagedResult(in: text)
        if let lost {
            text = try Self.parse(journal.file, at: path, before: lost)
            guard try firstDamagedResult(in: text) == nil else {
                throw Failure(
                    """
                    --state: \(path) counts results that were kept beside it, in .\(Path.lastName(of: path)).results.*, \
                    and these are missing or damaged; restore them, or \
                    \(ResumingAdvice.startingAfresh(without: path, output: text.progress?.results.file?.name))
                    """)
            }
        }
        self.text = text
        self.spool = spool
        wasRolledBack = lost != nil
    }

    static func refuseUnlessRegular(_ path: String) throws(Failure) {
        guard (try? FileStatus(path: path).kind) ?? .regular == .regular else {
            throw Failure("--state: \(path) is not a regular file; name one that is")
        }
    }

    private static func parse(_ file: Descriptor?, at path: String, before lost: KeptResult? = nil) throws(Failure)
        -> StateText
    {
        do {
            var text = try StateText(
                reading: { range throws(SystemError) in try file?.peek(range.count, at: range.lowerBound) ?? [] },
                before: lost)
            if let file { text.dateBookmarks(at: try file.status.modified) }
            return text
        } catch let error as SystemError {
            throw Failure("--state: \(path): \(error)")
        } catch StateText.Fault.newer {
            throw Failure("--state: \(path) was written by a newer pace; upgrade this one, or name another file")
        } catch {
            throw Failure(
                """
                --state: \(path) is damaged, or is not a state file; \
                restore it, or \(ResumingAdvice.startingAfresh(without: path))
                """
            )
        }
    }
}
