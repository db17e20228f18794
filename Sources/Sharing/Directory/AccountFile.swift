import Platform

/// A snapshot of the file that holds one account in a directory store.
struct AccountFile {
    let file: SwappableFile
    private let bytes: [UInt8]?
    private let stored: AccountText?
    private let anchor: AccountText.Anchor

    init(_ file: SwappableFile, clocks: () -> MachineClocks) throws(StoreError) {
        self.file = file
        do {
            bytes = try file.read()
            // A power cut can leave a new file without its content, or with NULs in its place.
            stored = try bytes.flatMap {
                $0.allSatisfy { $0 == 0 } ? nil : try AccountText(parsing: $0, hasClock: true)
            }
        } catch {
            throw StoreError(error, at: file.path)
        }
        anchor = Self.anchor(after: stored?.anchor, at: clocks())
    }

    /// The time at which the file was read, on the file's own clock.
    var now: Microseconds { anchor.time }
    var clock: StoreTime { StoreTime(now: anchor.time, wall: anchor.wall) }
    /// Whether the file exists but is empty or holds only NULs.
    var isBlank: Bool { bytes != nil && stored == nil }
    /// Whether the file exists, and is in the present version of the format.
    var isCurrent: Bool { stored?.isOld == false }
    private var isSameBoot: Bool { stored?.anchor?.boot == anchor.boot }

    var state: SharedState {
        var state = stored?.state ?? SharedState()
        // A period ends at a time of day, so its end moves on the file's clock when the machine's clock is set.
        let drift = stored?.anchor.map { (anchor.time - anchor.wall) - ($0.time - $0.wall) } ?? 0
        for index in state.entries.indices where state.entries[index].rule.kind == .calendar {
            state.entries[index].marks[0].time = max(state.entries[index].end + drift, 0)
        }
        if !isSameBoot {
            state.queue = []
            state.receipts = []
        }
        return state
    }

    /// Stores `state`, unless there is nothing new to write. Returns `false` if the write fails because another process
    /// has changed the file since it was read.
    func replace(with state: SharedState) throws(StoreError) -> Bool {
        let isUnchanged = state == self.state && isSameBoot && isCurrent
        let needsNoFile = bytes == nil && state == SharedState()
        if isUnchanged || needsNoFile { return true }
        do {
            return try file.swap(bytes, for: AccountText(anchor: anchor, state: state).bytes)
        } catch {
            throw StoreError(error, at: file.path)
        }
    }

    /// Removes the file, unless another process has changed it since it was read.
    func remove() {
        if bytes != nil { _ = try? file.swap(bytes, for: nil) }
    }

    /// Advances the file's own clock by the time that has passed since `last`. Within one boot that time is measured by
    /// the uptime, which nobody can set. Across boots only the wall clock can measure it.
    private static func anchor(after last: AccountText.Anchor?, at now: MachineClocks) -> AccountText.Anchor {
        let uptime = Microseconds(now.uptime)
        let wall = max(Microseconds(now.wall), 0)
        var time = wall
        if let last {
            let elapsed = last.boot == now.boot ? uptime - last.uptime : wall - last.wall
            time = last.time + max(elapsed, 0)
        }
        return AccountText.Anchor(boot: now.boot, uptime: uptime, wall: wall, time: time)
    }
}

extension StoreError {
    init(_ error: any Error, at path: String) {
        if let error = error as? SystemError {
            self.init(reason: "\(path): \(error)", isPassing: !error.isAboutThePath)
        } else if error as? AccountText.Fault == .newer {
            self = .newer(path)
        } else {
            self = .damaged(path, removal: "remove that file")
        }
    }
}
