import Platform

/// One account in a directory, as it was when it was read.
struct AccountFile {
    let file: SwappableFile
    private let bytes: [UInt8]?
    private let stored: AccountText?
    private let anchor: AccountText.Anchor
    private let account: Account

    init(_ file: SwappableFile, of account: Account, clocks: () -> MachineClocks) throws(StoreError) {
        (self.file, self.account) = (file, account)
        do {
            bytes = try file.read()
            // A power cut can leave a new file without its content, or with NULs in its place.
            stored = try bytes.flatMap {
                $0.allSatisfy { $0 == 0 } ? nil : try AccountText(parsing: $0, of: account, hasClock: true)
            }
        } catch {
            throw StoreError(error, at: file.path)
        }
        anchor = Self.anchor(after: stored?.anchor, at: clocks())
    }

    /// The present on the file's own axis.
    var now: Microseconds { anchor.time }
    var isBlank: Bool { bytes != nil && stored == nil }
    private var isSameBoot: Bool { stored?.anchor?.boot == anchor.boot }

    var state: SharedState {
        var state = stored?.state ?? SharedState()
        if !isSameBoot { (state.queue, state.receipts) = ([], []) }
        return state
    }

    /// Says whether the file was still as it was read.
    func replace(with state: SharedState) throws(StoreError) -> Bool {
        guard state != stored?.state || !isSameBoot, bytes != nil || state != SharedState() else { return true }
        do {
            return try file.swap(bytes, for: AccountText(account: account, anchor: anchor, state: state).bytes)
        } catch {
            throw StoreError(error, at: file.path)
        }
    }

    /// Removes the file, if it is still as it was read.
    func remove() {
        _ = try? file.swap(bytes, for: nil)
    }

    /// Within one boot time is measured by the uptime, which nobody can set. Across boots there is only the wall clock.
    private static func anchor(after last: AccountText.Anchor?, at now: MachineClocks) -> AccountText.Anchor {
        let (uptime, wall) = (Microseconds(now.uptime), max(Microseconds(now.wall), 0))
        let time = last.map { $0.time + max($0.boot == now.boot ? uptime - $0.uptime : wall - $0.wall, 0) }
        return AccountText.Anchor(boot: now.boot, uptime: uptime, wall: wall, time: time ?? wall)
    }
}

extension StoreError {
    init(_ error: any Error, at path: String) {
        if let error = error as? SystemError {
            self.init(reason: "\(path): \(error)", isPassing: !error.isAboutThePath)
        } else {
            self = error as? AccountText.Fault == .newer ? .newer(path) : .damaged(path, removal: "remove that file")
        }
    }
}
