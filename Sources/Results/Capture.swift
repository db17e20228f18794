import Messages
import Platform

/// The standard output of one attempt, however large it is. A small output stays in memory, and a large one moves to a
/// scratch file.
package final class Capture: StoredBytes {
    private static let mostInMemory = 1 << 20

    private let scratch: Scratch
    private var memory: [UInt8] = []
    /// The parts of the output that are in scratch files, each with the offset in the output at which it begins.
    private var extents: [(start: Int, extent: Scratch.Extent)] = []
    /// The index of the extent that was read last. The next read usually goes on from there.
    private var cursor = 0
    package private(set) var size = 0
    /// Why some of the output could not be stored.
    package private(set) var failure: Failure?

    package init(in scratch: Scratch) {
        self.scratch = scratch
    }

    deinit { scratch.freeMemory += memory.count }

    package func append(_ bytes: [UInt8]) {
        guard failure == nil else { return }
        if extents.isEmpty, bytes.count <= min(Self.mostInMemory - size, scratch.freeMemory) {
            memory += bytes
            scratch.freeMemory -= bytes.count
        } else {
            do {
                extents.append((size - memory.count, try scratch.store(memory + bytes)))
            } catch {
                failure = error
                return
            }
            scratch.freeMemory += exchange(&memory, with: []).count
        }
        size += bytes.count
    }

    package func read(_ range: Range<Int>) throws(SystemError) -> [UInt8] {
        guard !extents.isEmpty else { return Array(memory[range]) }
        var bytes: [UInt8] = []
        if extents[cursor].start > range.lowerBound { cursor = 0 }
        while bytes.count < range.count {
            let offset = range.lowerBound + bytes.count
            while cursor + 1 < extents.count, extents[cursor + 1].start <= offset { cursor += 1 }
            let (start, extent) = extents[cursor]
            let place = extent.place.dropFirst(offset - start).prefix(range.upperBound - offset)
            let found = try extent.file.peek(place.count, at: place.lowerBound)
            guard !found.isEmpty else { throw .inputOutput }
            bytes += found
        }
        return bytes
    }
}

/// The memory and the files that all captures share. The files have no names, so each disappears with its last capture.
package final class Scratch {
    struct Extent {
        let file: Descriptor
        let place: Range<Int>
    }

    private static let smallestFullFile = 16 << 20

    private let directory: String
    fileprivate var freeMemory: Int
    private weak var newest: Descriptor?
    private var sizeOfNewest = 0
    private var storedInAll = 0

    package init(directory: String, memory: Int) {
        self.directory = directory
        freeMemory = memory
    }

    fileprivate func store(_ bytes: [UInt8]) throws(Failure) -> Extent {
        try naming("the output of a command cannot be kept in \(directory)") {
            let file = try fileWithRoom()
            // After a failed write the size of the file is not known, so the file takes no more.
            newest = nil
            try file.writeAll(bytes)
            newest = file
            sizeOfNewest += bytes.count
            storedInAll += bytes.count
            return Extent(file: file, place: sizeOfNewest - bytes.count..<sizeOfNewest)
        }
    }

    private func fileWithRoom() throws(SystemError) -> Descriptor {
        // The files grow with the amount stored, so that much waiting output does not use up the descriptors.
        if let newest, sizeOfNewest < min(max(Self.smallestFullFile, storedInAll / 4), 4 << 30) { return newest }
        let file = try Descriptor.ofUnnamedFile(in: directory)
        sizeOfNewest = 0
        return file
    }
}
