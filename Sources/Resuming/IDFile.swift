import Messages
import Platform
import Records

/// The hidden file beside a state that holds the ids which are done, in 16 bytes each. The state says how many of them
/// count. Whatever follows those was appended by a run that was cut off, or belongs to a state that has been removed.
final class IDFile {
    private static let sizeOfID = 16
    private static let idsInOneRead = 4096

    private let statePath: String
    private let path: String
    /// The digest of the ids that count.
    private var digest = Digest()
    private var file: Descriptor?
    private var unsynced: [Descriptor] = []

    init(besideState statePath: String) {
        self.statePath = statePath
        let files = HiddenFiles(ofState: statePath)
        path = Path.join(files.directory, files.ids)
    }

    /// Throws unless the file is long enough for the ids that count.
    func checkSize(for filed: IDProgress.Filed) throws(Failure) {
        do {
            guard filed.count > 0, try FileStatus(path: path).size < filed.count * Self.sizeOfID else { return }
        } catch {
            guard error == .notFound else { throw Failure("--state: \(path): \(error)") }
        }
        throw damage
    }

    func load(_ filed: IDProgress.Filed) throws(Failure) -> IDSet {
        try checkSize(for: filed)
        guard filed.count > 0 else { return IDSet() }
        var ids = IDSet(expecting: filed.count)
        try naming("--state: \(path)") {
            let file = try Descriptor(path: path, .read)
            for first in stride(from: 0, to: filed.count, by: Self.idsInOneRead) {
                let count = min(Self.idsInOneRead, filed.count - first)
                let read = try file.peek(count * Self.sizeOfID, at: first * Self.sizeOfID).withUnsafeBytes { bytes in
                    digest.add(bytes)
                    return (0..<bytes.count / Self.sizeOfID).map { index in
                        let word = { bytes.loadUnaligned(fromByteOffset: index * Self.sizeOfID + $0, as: UInt64.self) }
                        return RecordID(high: word(0).littleEndian, low: word(8).littleEndian)
                    }
                }
                for index in read.indices {
                    if index % IDSet.preloadCount == 0 { ids.preload(read[index...].prefix(IDSet.preloadCount)) }
                    ids.insert(read[index])
                }
            }
        }
        guard digest.value == filed.digest else { throw damage }
        return ids
    }

    /// - Returns: The part of the file that counts once the file has been synced.
    func append(_ ids: [RecordID], to filed: IDProgress.Filed) throws(SystemError) -> IDProgress.Filed {
        // After a failed write the end of the file is not known, so the next try opens the file anew.
        let open = if let file = file.take() { file } else { try open(keeping: filed.count) }
        var longer = digest
        for piece in ids.pieces {
            let bytes = piece.map { ($0.high.littleEndian, $0.low.littleEndian) }.withUnsafeBytes(Array.init)
            bytes.withUnsafeBytes { longer.add($0) }
            try open.writeAll(bytes)
        }
        (file, digest) = (open, longer)
        unsynced.append(open)
        return IDProgress.Filed(count: filed.count + ids.count, digest: digest.value)
    }

    func takeUnsyncedFiles() -> [Descriptor] { exchange(&unsynced, with: []) }

    private func open(keeping count: Int) throws(SystemError) -> Descriptor {
        let file = try Descriptor(path: path, .appendPrivately)
        let excess = try file.status.size - count * Self.sizeOfID
        guard excess >= 0 else { throw .notFound }
        if excess > 0 { try file.shorten(by: excess) }
        // A new file is on the disk only when its directory is.
        if let directory = try? Descriptor(path: Path.parent(of: path), .read) { unsynced.append(directory) }
        return file
    }

    private var damage: Failure {
        Failure(
            "--state: \(statePath) is damaged, because its file of ids, \(path), is missing, too short or changed; "
                + "restore that file, or \(ResumingAdvice.startingAfresh(without: statePath))")
    }
}
