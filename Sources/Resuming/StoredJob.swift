import Messages
import Platform

/// A job as its state file and its spool describe it.
struct StoredJob {
    let text: StateText
    let spool: ResultSpool
    /// Whether the last entries of the state were left out, because a power cut has lost results that they count.
    let wasRolledBack: Bool

    /// - Parameter file: The open state file.
    init(reading file: Descriptor, at path: String) throws(Failure) {
        let bytes = try naming("--state: \(path)") {
            // Of a file that is no state, such as a large input named by mistake, only the beginning is read.
            let head = try file.peek(64, at: 0)
            let isState = StateText.knownOpenings.contains { head.starts(with: $0) }
            return isState ? try file.peek(file.status.size, at: 0) : head
        }
        let spool = ResultSpool(besideState: path)
        func firstDamagedResult(in text: StateText) throws(Failure) -> KeptResult? {
            try naming("--state: the results that are kept beside \(path)") {
                try spool.firstDamaged(among: text.progress?.results.kept ?? [])
            }
        }
        var text = try Self.parse(bytes, at: path)
        let lost = try firstDamagedResult(in: text)
        if let lost {
            text = try Self.parse(bytes, at: path, before: lost)
            guard try firstDamagedResult(in: text) == nil else {
                throw Failure(
                    """
                    --state: \(path) counts results that were kept beside it, in .\(Path.lastName(of: path)).results.*, \
                    and these are missing or damaged; restore them, or remove \(path) to start afresh
                    """)
            }
        }
        self.text = text
        self.spool = spool
        wasRolledBack = lost != nil
    }

    private static func parse(_ bytes: [UInt8], at path: String, before lost: KeptResult? = nil) throws(Failure)
        -> StateText
    {
        do {
            return try StateText(parsing: bytes, before: lost)
        } catch .newer {
            throw Failure("--state: \(path) was written by a newer pace; upgrade this one, or name another file")
        } catch {
            throw Failure(
                """
                --state: \(path) is damaged, or is not a state file; \
                restore it, or remove it to start afresh and send everything again
                """
            )
        }
    }
}
