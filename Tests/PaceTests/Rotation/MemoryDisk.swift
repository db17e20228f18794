import Messages
import Records
import Rotation

/// A file system in memory. Like a real one, it has a coarse clock and gives a free inode to the next new file.
final class MemoryDisk: Disk {
    final class Node {
        let number: Int
        let created: Int
        var modified: Int
        var bytes: [UInt8] = []
        var isRemoved = false

        init(number: Int, created: Int) { (self.number, self.created, modified) = (number, created, created) }
    }

    final class File: OpenFile {
        let node: Node
        let facts: FileFacts
        let initialOffset = 0
        weak var disk: MemoryDisk?

        init(_ node: Node, facts: FileFacts, on disk: MemoryDisk?) {
            (self.node, self.facts, self.disk) = (node, facts, disk)
        }

        func measure() -> (size: Int, modified: Int, isRemoved: Bool) {
            disk?.look()
            return (node.bytes.count, node.modified, node.isRemoved)
        }

        func read(into space: UnsafeMutableRawBufferPointer, at offset: Int) -> Int {
            disk?.look()
            let part = node.bytes.dropFirst(offset).prefix(space.count)
            part.withUnsafeBytes { space.copyMemory(from: $0) }
            return part.count
        }

        func startOfData(from offset: Int) -> Int { offset }
    }

    private struct Weak { weak var node: Node? }

    static let tick = 4_000_000
    /// What compressed bytes begin with. The content follows as it is.
    static let magic: [UInt8] = [0xFD, 0x37, 0x7A, 0x58, 0x5A, 0x00]

    private(set) var now = 1_800_000_000_000_000_007
    private(set) var nodes: [String: Node] = [:]
    private var inodes: [Weak] = []
    /// Whether the disk tells when a file was created.
    var knowsBirths = true
    var unreadable: Set<String> = []
    /// Is called before each look at the disk, so that a test can change the files at that moment.
    var beforeLook: () -> Void = {}
    private(set) var openedPaths: [String] = []
    private var isLooking = false

    private func look() {
        guard !exchange(&isLooking, with: true) else { return }
        beforeLook()
        isLooking = false
    }

    // MARK: What other programs do

    func wait(ticks: Int = 3) { now += ticks * Self.tick }

    @discardableResult
    func create(_ path: String) -> Node {
        if let node = nodes[path] { return node }
        let number = inodes.firstIndex { $0.node == nil } ?? inodes.count
        let node = Node(number: number + 100, created: now)
        if number == inodes.count { inodes.append(Weak()) }
        inodes[number].node = node
        nodes[path] = node
        return node
    }

    func append(_ bytes: some Sequence<UInt8>, to path: String) {
        let node = create(path)
        node.bytes += bytes
        node.modified = now
    }

    func write(_ bytes: some Sequence<UInt8>, to path: String) {
        let bytes = Array(bytes)
        create(path).bytes = []
        append(bytes, to: path)
    }

    func remove(_ path: String) { nodes.removeValue(forKey: path)?.isRemoved = true }

    func rename(_ path: String, to new: String) {
        guard let node = nodes.removeValue(forKey: path) else { return }
        remove(new)
        nodes[new] = node
    }

    func copy(_ path: String, to new: String) { write(nodes[path]?.bytes ?? [], to: new) }

    /// Writes the compressed form of a file, and leaves the file there.
    func compress(_ path: String, to new: String, keepingTime: Bool) {
        guard let node = nodes[path] else { return }
        write(Self.magic + node.bytes, to: new)
        if keepingTime { nodes[new]?.modified = node.modified }
    }

    static func unpack(_ request: Unpacking) -> Unpacking.Outcome {
        guard let archive = request.archive as? File else { return .failed(reason: "it is no file") }
        let node = Node(number: 0, created: 0)
        let content = archive.node.bytes.dropFirst(magic.count)
        let zeros = content.prefix { $0 == 0 }.count
        node.bytes = Array(content.prefix(request.wantsAll ? .max : zeros + Beginning.size))
        var facts = archive.facts
        facts.size = node.bytes.count
        return .content(File(node, facts: facts, on: nil), isWhole: node.bytes.count == content.count)
    }

    // MARK: What pace sees

    var fileTime: Int { now - Self.tick }
    let standardOutputs: [FileID] = []

    func absolute(_ path: String) -> String { path }
    func target(of path: String) -> String { path }

    func facts(of path: String) throws(DiskError) -> FileFacts {
        look()
        if let node = nodes[path] { return facts(of: node, at: path) }
        guard path == "/log" || nodes.keys.contains(where: { $0.hasPrefix(path + "/") }) else {
            throw DiskError(.missing, "missing")
        }
        return FileFacts(
            path: path, kind: .directory, id: FileID(device: 2, node: path.hashValue), size: 0, modified: now,
            created: nil)
    }

    private func facts(of node: Node, at path: String) -> FileFacts {
        FileFacts(
            path: path, kind: .regular, id: FileID(device: 1, node: node.number), size: node.bytes.count,
            modified: node.modified,
            created: knowsBirths ? node.created : nil)
    }

    func entries(in directory: String) -> [DirectoryEntry] {
        look()
        let below = nodes.keys.filter { $0.hasPrefix(directory + "/") }.map {
            $0.dropFirst(directory.count + 1).split(separator: "/")
        }
        return Dictionary(below.map { (String($0[0]), $0.count > 1) }) { $1 }.sorted { $0.key < $1.key }.map(
            DirectoryEntry.init)
    }

    func open(_ path: String) throws(DiskError) -> any OpenFile {
        look()
        guard let node = nodes[path] else { throw DiskError(.missing, "missing") }
        guard !unreadable.contains(path) else { throw DiskError(.other, "Permission denied") }
        openedPaths.append(path)
        return File(node, facts: facts(of: node, at: path), on: self)
    }

    /// As without notifications, only the file that has the name now is seen.
    func bearers(of name: String, evenWithoutNews: Bool) -> [Bearer] {
        do { return [.file(try open(name))] } catch { return error.kind == .missing ? [] : [.unreadable(error)] }
    }
}
