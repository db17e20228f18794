import Rotation

/// A job that follows files on a `MemoryDisk`. It drives the `Follower` as the program does, and delivers whole lines.
final class MemoryJob {
    let disk: MemoryDisk
    var operands: [String]
    private(set) var lines: [String] = []
    private(set) var failures: [String] = []
    private(set) var bookmarks: [String: Bookmark] = [:]
    private(set) var wholeUnpackings = 0
    private var settings = FollowSettings()
    private var times: JobTimes?
    private var follower: Follower?
    private var unpackings: [Unpacking] = []
    private var held: [String: [UInt8]] = [:]
    private var needsRetry = false

    init(_ operands: String..., on disk: MemoryDisk) {
        self.disk = disk
        self.operands = operands
        settings.hasState = true
    }

    var isRunning: Bool { follower != nil }

    func start(isOnce: Bool) {
        (settings.operands, settings.isOnce) = (operands, isOnce)
        disk.wait()
        follower = Follower(settings, bookmarks: bookmarks, times: times, on: disk)
        takeSteps()
    }

    func kill() { (follower, unpackings, held, needsRetry) = (nil, [], [:], false) }

    /// Runs under --once from start to end, and returns the lines of that run.
    @discardableResult
    func run() -> String {
        let earlier = lines.count
        start(isOnce: true)
        while advance() {}
        if follower?.isFinished == false { failures.append("the run is stuck") }
        kill()
        return lines[earlier...].joined(separator: " ")
    }

    /// Tells a run that any file may have changed.
    func notify() {
        guard let follower, !settings.isOnce else { return }
        if follower.awaitsMatches { follower.handle(.directoryChanged) }
        for name in follower.names.sorted() { follower.handle(.changed(name: name)) }
        takeSteps()
    }

    /// Does one piece of work, and returns `false` if there is none.
    func advance(readSize: Int = 4096) -> Bool {
        guard let follower else { return false }
        defer { takeSteps() }
        if follower.hasNameToRead {
            if let name = follower.nextNameToRead() { read(name, from: follower, size: readSize) }
        } else if !unpackings.isEmpty {
            let request = unpackings.removeFirst()
            if request.wantsAll { wholeUnpackings += 1 }
            follower.handle(.unpacked(request, MemoryDisk.unpack(request)))
        } else if exchange(&needsRetry, with: false) {
            follower.handle(.timeToRetry)
        } else {
            return false
        }
        return true
    }

    private func read(_ name: String, from follower: Follower, size: Int) {
        var space = [UInt8](repeating: 0, count: size)
        var pending = held[name] ?? []
        switch space.withUnsafeMutableBytes({ follower.read(name, into: $0) }) {
        case .bytes(let count): pending += space.prefix(count)
        case .endOfFile where !pending.isEmpty: pending.append(.newline)
        default: break
        }
        let end = pending.lastIndex(of: .newline).map { $0 + 1 } ?? 0
        lines += pending[..<end].split(separator: .newline).map { String(decoding: $0, as: UTF8.self) }
        held[name] = Array(pending[end...])
        follower.handle(.framed(name: name, heldSize: pending.count - end))
    }

    private func takeSteps() {
        do {
            while let step = try follower?.nextStep() {
                switch step {
                case .unpack(let request): unpackings.append(request)
                case .mark(let name, let bookmark): bookmarks[name] = bookmark
                case .forget(let name): bookmarks[name] = nil
                case .note(let times): self.times = times
                case .tell(.failure(let text)): failures.append(text)
                case .retrySoon: needsRetry = true
                case .drop(let name, _): held[name] = nil
                case .watch, .watchDirectories, .tell: break
                }
            }
        } catch {
            failures.append(error.message)
        }
    }
}
