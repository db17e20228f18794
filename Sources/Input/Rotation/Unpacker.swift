import Platform

/// Unpacks compressed rotations beside the run, one at a time.
final class Unpacker {
    private struct Known {
        weak var unpacking: Unpacking?
    }

    private let directories: [String]
    private let loop: EventLoop
    /// A file is unpacked only once for as long as anybody keeps its `Unpacking`.
    private var known: [FileStatus.Identity: Known] = [:]
    /// The first one is under way.
    private var unfinished: [Unpacking] = []

    /// - Parameter directory: Where the content is to be stored, if a file can be created there.
    init(preferring directory: String?, on loop: EventLoop) {
        directories = [directory, ThisProcess.temporaryDirectory].compactMap { $0 }
        self.loop = loop
    }

    func unpack(_ archive: Descriptor, _ compression: Compression) throws(SystemError) -> Unpacking {
        let identity = try archive.status.identity
        let unpacking = known[identity]?.unpacking ?? enqueue(Unpacking(archive, compression))
        known = known.filter { $0.value.unpacking != nil }
        known[identity] = Known(unpacking: unpacking)
        return unpacking
    }

    private func enqueue(_ unpacking: Unpacking) -> Unpacking {
        unfinished.append(unpacking)
        unpacking.whenDone { [self] in
            unfinished.removeFirst()
            unfinished.first?.start(in: directories, on: loop)
        }
        if unfinished.count == 1 { unpacking.start(in: directories, on: loop) }
        return unpacking
    }
}

/// Interrupts work that needs the content of a compressed file. Whoever catches it keeps the `Unpacking`, and does the
/// same work again when that is done. The error never leaves the queue.
struct StillUnpacking: Error, @unchecked Sendable {
    let unpacking: Unpacking
}
