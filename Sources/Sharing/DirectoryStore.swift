import Flow
import Messages
import Platform

/// Keeps each name's state in a file. There is no lock, so no process can hold the others up by dying or stopping.
package final class DirectoryStore: TurnStore {
    private static let mostAttempts = 200

    package let description: String
    private let file: SwappableFile
    private let scheduler: any Scheduler
    private let clocks: () -> MachineClocks
    private var retries: [() -> Void] = []
    private lazy var alarm: any Alarm = scheduler.makeAlarm(.relaxed) { [unowned self] in
        for retry in exchange(&retries, with: []) { retry() }
    }

    package init(path: String, name: [UInt8], on scheduler: any Scheduler, clocks: @escaping () -> MachineClocks) {
        description = path
        file = SwappableFile(directory: path + "/" + Self.fileName(for: name))
        self.scheduler = scheduler
        self.clocks = clocks
    }

    package func ask(_ request: TurnRequest, then reply: @escaping (Result<TurnReply, StoreError>) -> Void) {
        ask(request, attempt: 1, then: reply)
    }

    private func ask(
        _ request: TurnRequest, attempt: Int, then reply: @escaping (Result<TurnReply, StoreError>) -> Void
    ) {
        let result: Result<TurnReply, StoreError>?
        do {
            result = try decide(request).map { .success($0) }
        } catch {
            result = .failure(explain(error))
        }
        if let result { return reply(result) }
        guard attempt < Self.mostAttempts else { return reply(.failure(.passing("\(file.path) is too busy"))) }
        // Another process came between. A random pause, longer each time, keeps the two from meeting again.
        retries.append { [unowned self] in ask(request, attempt: attempt + 1, then: reply) }
        alarm.set(for: scheduler.now + .microseconds(Int.random(in: 0...(100 << min(attempt, 9)))))
    }

    /// Returns `nil` if another process changed the state meanwhile.
    private func decide(_ request: TurnRequest) throws -> TurnReply? {
        let bytes = try file.read()
        // A power cut can leave a new file without its content, or with NULs in its place.
        let isBlank = bytes?.allSatisfy { $0 == 0 } == true
        let stored = isBlank ? nil : try bytes.map(StateFile.init(parsing:))
        let (askedAt, anchor) = (scheduler.now, anchor(after: stored?.anchor))
        var updated = StateFile(anchor: anchor, state: stored?.state ?? SharedState())
        let isSameBoot = stored?.anchor.boot == anchor.boot
        if !isSameBoot { (updated.state.queue, updated.state.receipts) = ([], []) }
        var reply = TurnReply(decision: updated.state.decide(request, at: anchor.time), askedAt: askedAt)
        if isBlank { reply.notice = "\(file.path) is empty, as after a power cut; starting afresh" }
        if isSameBoot, updated.state == stored?.state { return reply }
        return try file.swap(bytes, for: updated.bytes) ? reply : nil
    }

    /// Within one boot time is measured by the uptime, which nobody can set. Across boots there is only the wall clock.
    private func anchor(after last: StateFile.Anchor?) -> StateFile.Anchor {
        let now = clocks()
        let (uptime, wall) = (Microseconds(now.uptime), max(Microseconds(now.wall), 0))
        let time = last.map { $0.time + max($0.boot == now.boot ? uptime - $0.uptime : wall - $0.wall, 0) }
        return StateFile.Anchor(boot: now.boot, uptime: uptime, wall: wall, time: time ?? wall)
    }

    private func explain(_ error: any Error) -> StoreError {
        guard let error = error as? SystemError else {
            return error as? StateFile.Fault == .newer
                ? .newer(file.path) : .damaged(file.path, removal: "remove that file")
        }
        return StoreError(reason: "\(file.path): \(error)", isPassing: !error.isAboutThePath)
    }

    /// Any name becomes one harmless path component, the same on file systems that ignore case.
    static func fileName(for name: [UInt8]) -> String {
        let encoded = name.percentEncoded { $0.isOne(of: "abcdefghijklmnopqrstuvwxyz0123456789-_") }
        guard encoded.utf8.count > 200 else { return encoded }
        let hash = name.reduce(0xCBF2_9CE4_8422_2325 as UInt64) { ($0 ^ UInt64($1)) &* 0x100_0000_01B3 }
        return encoded.prefix(180) + "+" + String(hash, radix: 16)
    }
}
