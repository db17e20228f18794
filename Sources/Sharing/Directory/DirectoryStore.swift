import Flow
import Platform

/// Keeps each account of a name in a file. There is no lock, so no process can hold the others up by dying or stopping.
package final class DirectoryStore: TurnStore {
    private static let mostAttempts = 200
    /// The most keys that one sweep looks at, which bounds how long it takes.
    private static let mostSwept = 20_000

    package let description: String
    private let directory: String
    private let scheduler: any Scheduler
    private let clocks: () -> MachineClocks
    private var retries: [() -> Void] = []
    private lazy var alarm: any Alarm = scheduler.makeAlarm(.relaxed, for: self) {
        for retry in exchange(&$0.retries, with: []) { retry() }
    }

    package init(path: String, name: [UInt8], on scheduler: any Scheduler, clocks: @escaping () -> MachineClocks) {
        description = path
        directory = path + "/" + name.storedName
        self.scheduler = scheduler
        self.clocks = clocks
    }

    package func ask(_ request: TurnRequest, then reply: @escaping (Result<TurnReply, StoreError>) -> Void) {
        if request.key != nil, request.ticket != nil { sweep() }
        ask(request, attempt: 1, then: reply)
    }

    package func survey(resets: Bool, then reply: @escaping (Result<Survey, StoreError>) -> Void) {
        reply(
            Result { () throws(StoreError) in
                guard !resets else {
                    for file in [oldFile, file(of: nil)] + keys.map(file) {
                        do { try file.remove() } catch { throw StoreError(error, at: file.path) }
                    }
                    return Survey()
                }
                let general = try readGeneral()
                var survey = Survey(items: [Survey.Item(key: nil, state: general.state, now: general.file.now)])
                for key in keys {
                    let file = try read(key)
                    survey.items.append(Survey.Item(key: key, state: file.state, now: file.now))
                }
                return survey
            })
    }

    private func ask(
        _ request: TurnRequest, attempt: Int, then reply: @escaping (Result<TurnReply, StoreError>) -> Void
    ) {
        var request = request
        do {
            if let decided = try decide(&request) { return reply(.success(decided)) }
        } catch {
            return reply(.failure(error))
        }
        guard attempt < Self.mostAttempts else { return reply(.failure(.passing("\(directory) is too busy"))) }
        // Another process changed an account first. A random pause, longer each time, keeps the two processes from
        // colliding again.
        retries.append { [self, request] in ask(request, attempt: attempt + 1, then: reply) }
        alarm.set(for: scheduler.now + .microseconds(Int.random(in: 0...(100 << min(attempt, 9)))))
    }

    /// Returns `nil` if another process changed an account meanwhile. Accounts that have already been charged are
    /// refunded at the next attempt, which recognises the turn by its ticket.
    private func decide(_ request: inout TurnRequest) throws(StoreError) -> TurnReply? {
        let askedAt = scheduler.now
        let general = try readGeneral()
        let ofKey = try [request.key].compactMap { $0 }.map { key throws(StoreError) in try read(key) }
        let files = [general.file] + ofKey
        var states = [general.state] + ofKey.map(\.state)
        var reply = TurnReply(decision: states.decide(request, on: files.map(\.clock)), askedAt: askedAt)
        reply.notice = files.first(where: \.isBlank).map {
            "\($0.file.path) is empty, perhaps after a power cut; starting afresh with no turns taken"
        }
        for index in files.indices {
            guard try files[index].replace(with: states[index]) else { return nil }
            request.correction?.times[index] = nil
        }
        general.old?.remove()
        return reply
    }

    // MARK: Files

    private var keys: [String] {
        (try? FileSystem.names(in: directory + "/beside/keys"))?.filter { $0.first == "k" } ?? []
    }

    /// The file of a key's account or, with `nil`, of the general account.
    private func file(of key: String?) -> SwappableFile {
        guard let key else { return SwappableFile(in: description, folder: directory, name: "state") }
        return SwappableFile(in: description, folder: directory + "/beside", name: "keys/" + key)
    }

    /// Where version 1 kept a part of the general account.
    private var oldFile: SwappableFile { SwappableFile(in: description, folder: directory + "/beside", name: "state") }

    private func read(_ key: String?) throws(StoreError) -> AccountFile {
        try AccountFile(file(of: key), clocks: clocks)
    }

    /// Reads the general account. Until that has been written in the present version, it includes the old file.
    private func readGeneral() throws(StoreError) -> (file: AccountFile, state: SharedState, old: AccountFile?) {
        var general = try read(nil)
        guard !general.isCurrent else { return (general, general.state, nil) }
        let old = try AccountFile(oldFile, clocks: clocks)
        // Another process may have taken the old file over just now.
        general = try read(nil)
        var state = general.state
        if !general.isCurrent { state.takeOver(old.state, shiftedBy: general.now - old.now) }
        return (general, state, old)
    }

    /// Removes the files of expired keys. A sweep is due when half of the keys that the last sweep left have expired,
    /// or after 5 ms for each of those keys, whichever comes first. The cost of sweeping for each turn therefore does
    /// not grow with the number of keys.
    private func sweep() {
        let note = SwappableFile(in: description, folder: directory + "/beside", name: "swept")
        let now = Microseconds(clocks().wall)
        let last = try? note.read()
        let times = String(decoding: last ?? [], as: UTF8.self).split(whereSeparator: \.isWhitespace).compactMap {
            Int($0)
        }
        // The note holds the time of the last sweep and the time at which the next is due.
        let isDue = times.count != 2 || now < times[0] || now >= times[1]
        guard isDue else { return }
        var lifetimes: [Microseconds] = []
        for key in keys.shuffled().prefix(Self.mostSwept) {
            guard let file = try? read(key) else { continue }
            if file.state.expiry > file.now { lifetimes.append(file.state.expiry - file.now) } else { file.remove() }
        }
        let median = lifetimes.sorted().dropFirst(lifetimes.count / 2).first ?? 0
        let next = Microseconds(clocks().wall) + max(min(median, lifetimes.count * 5000), 100_000)
        _ = try? note.swap(last, for: Array("\(now) \(next)\n".utf8))
    }
}
