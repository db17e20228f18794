import Messages
import Platform
import Units

/// Keeps each slot of a name as the lock on a file, which the system releases when its holder dies.
///
/// Each waiter has a file too, whose name gives its place. The waiter holds that file's lock, and writes there when it
/// has last asked. The queue only decides who tries a lock first, so no race over the queue can give a slot away twice.
final class DirectorySlots: SlotStore {
    /// The name of a waiter's file is `ARRIVAL-HIGHEST-RANDOM`.
    private struct Waiter {
        let name: String
        let arrival: Int
        let highest: Int

        init?(name: String) {
            let numbers = name.split(separator: "-").compactMap { Int($0) }
            guard numbers.count == 3 else { return nil }
            (self.name, arrival, highest) = (name, numbers[0], numbers[1])
        }
    }

    /// How often a lock is tried that others are only looking at.
    private static let mostTries = 1000

    let description: String
    let lease: Time? = nil
    private let store: StoreDirectory
    private let folder: String
    private let uptime: () -> Time
    private var locks: [Int: Descriptor] = [:]
    private var place: (name: String, file: Descriptor, written: Time)?

    init(path: String, name: [UInt8], uptime: @escaping () -> Time) {
        description = path
        store = StoreDirectory(root: path)
        folder = "\(path)/\(name.storedName)/slots"
        self.uptime = uptime
    }

    func ask(_ request: SlotRequest, then reply: @escaping (Result<SlotReply, StoreError>) -> Void) {
        reply(Result { try decide(request) }.mapError { StoreError($0, at: folder) })
    }

    func takeCensus(then reply: @escaping (Result<SlotCensus, StoreError>) -> Void) {
        let census = Result {
            let used = try names(in: folder).compactMap { Int($0) }.filter { try isLocked(open(path(ofSlot: $0))) }
            return SlotCensus(used: used.sorted(), waiters: try queue().count(where: isPresent))
        }
        reply(census.mapError { StoreError($0, at: folder) })
    }

    private func decide(_ request: SlotRequest) throws -> SlotReply {
        for number in locks.keys where !request.kept.contains(number) { locks.removeValue(forKey: number)?.unlock() }
        var reply = SlotReply()
        if let highest = request.highestWanted {
            let queue = try queue()
            if !queue.contains(where: { $0.name == place?.name }) { place = nil }
            let ahead = Array(queue.prefix { $0.name != place?.name })
            reply = SlotReply(granted: try takeSlot(upTo: highest, after: ahead), waitersAhead: ahead.count)
        }
        if let highest = request.highestWanted, reply.granted == nil, request.joinsQueue {
            try stayInQueue(wanting: highest)
        } else if let name = place.take()?.name {
            FileSystem.remove(path(ofWaiter: name))
        }
        return reply
    }

    // MARK: Slots

    private func takeSlot(upTo highest: Int, after waiters: [Waiter]) throws -> SharedSlot? {
        var waiters = waiters
        slots: for number in 1...highest where locks[number] == nil {
            let file = try open(path(ofSlot: number))
            if !waiters.isEmpty, try isLocked(file) { continue }
            while let index = waiters.firstIndex(where: { $0.highest >= number }) {
                let waiter = waiters.remove(at: index)
                if try isPresent(waiter) { continue slots }
                FileSystem.remove(path(ofWaiter: waiter.name))
            }
            guard let file = try file ?? createSlot(number), try lock(file) else { continue }
            locks[number] = file
            return SharedSlot(number: number, lock: file)
        }
        return nil
    }

    private func createSlot(_ number: Int) throws -> Descriptor? {
        do {
            return try store.createFile(at: path(ofSlot: number))
        } catch {
            // Another caller may have created the file just now.
            guard let file = try open(path(ofSlot: number)) else { throw error }
            return file
        }
    }

    /// Looks by taking a shared lock for a moment, which other callers can tell from the lock of a holder.
    private func isLocked(_ file: Descriptor?) throws -> Bool {
        guard let file else { return false }
        guard try file.tryLock(isShared: true) else { return true }
        file.unlock()
        return false
    }

    private func lock(_ file: Descriptor) throws -> Bool {
        for _ in 1...Self.mostTries {
            if try file.tryLock() { return true }
            if try isLocked(file) { break }
        }
        return false
    }

    // MARK: The queue

    private func queue() throws -> [Waiter] {
        try names(in: folder + "/queue").compactMap(Waiter.init).sorted {
            ($0.arrival, $0.name) < ($1.arrival, $1.name)
        }
    }

    /// Whether a waiter is alive, and has not been silent for too long.
    private func isPresent(_ waiter: Waiter) throws -> Bool {
        guard let file = try open(path(ofWaiter: waiter.name)), try isLocked(file) else { return false }
        let lastAsked = Int(String(decoding: try file.peek(20, at: 0), as: UTF8.self)) ?? waiter.arrival
        return uptime() - .microseconds(lastAsked) < SlotRequest.longestSilence
    }

    private func stayInQueue(wanting highest: Int) throws {
        let now = uptime()
        guard let (_, file, written) = place else {
            let name = "\(Microseconds(now))-\(highest)-\(UInt32.random(in: 0 ... .max))"
            let file = try store.createFile(at: path(ofWaiter: name))
            place = (name, file, now)
            _ = try lock(file)
            return
        }
        guard now - written >= .seconds(1) else { return }
        try file.overwrite(Array("\(Microseconds(now))".utf8), at: 0)
        place?.written = now
    }

    // MARK: Files

    private func path(ofSlot number: Int) -> String { "\(folder)/\(number)" }
    private func path(ofWaiter name: String) -> String { "\(folder)/queue/\(name)" }

    private func open(_ path: String) throws -> Descriptor? {
        do { return try Descriptor(path: path, .read) } catch  where error == .notFound { return nil }
    }

    private func names(in folder: String) throws -> [String] {
        do { return try FileSystem.names(in: folder) } catch  where error == .notFound { return [] }
    }
}
