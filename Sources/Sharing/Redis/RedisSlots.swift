import Messages
import Platform
import Records
import Units

/// Keeps the slots of a name as leases under one Redis key, which `SlotScript` reads and writes.
final class RedisSlots: SlotStore {
    let description: String
    let lease: Time? = SlotScript.lease
    private let key: [UInt8]
    private let script: RedisScripting
    private let caller = Int.random(in: 1..<1 << 52)

    init(_ location: RedisLocation, name: [UInt8], on loop: EventLoop) {
        description = location.description
        key = RedisKeys(name: name).slots
        script = RedisScripting(SlotScript.source, at: location, on: loop)
    }

    func ask(_ request: SlotRequest, then reply: @escaping (Result<SlotReply, StoreError>) -> Void) {
        run(SlotScript.arguments(for: request, of: caller), answeredWithAtLeast: 2) { result in
            reply(
                result.map {
                    SlotReply(
                        granted: $0[0] > 0 ? SharedSlot(number: $0[0]) : nil, waitersAhead: $0[1], lost: Array($0[2...])
                    )
                })
        }
    }

    func takeCensus(then reply: @escaping (Result<SlotCensus, StoreError>) -> Void) {
        run([], answeredWithAtLeast: 1) { reply($0.map { SlotCensus(used: $0[1...].sorted(), waiters: $0[0]) }) }
    }

    private func run(
        _ arguments: [String], answeredWithAtLeast count: Int, then reply: @escaping (Result<[Int], StoreError>) -> Void
    ) {
        script.run([Array("1".utf8), key] + arguments.map { Array($0.utf8) }) { [self] result in
            reply(Result { () throws(StoreError) in try numbers(in: result.get().value, atLeast: count) })
        }
    }

    private func numbers(in answer: RESP, atLeast count: Int) throws(StoreError) -> [Int] {
        if case .error(let error) = answer {
            let place = "\(description): the key \(key.excerpt)"
            throw error.hasPrefix(TurnScript.newer) ? .newer(place) : .damaged(place, removal: "delete that key")
        }
        guard case .array(let parts) = answer else { throw .senseless(description) }
        let numbers = parts.compactMap { if case .integer(let number) = $0, number >= 0 { number } else { nil } }
        guard numbers.count == parts.count, numbers.count >= count else { throw .senseless(description) }
        return numbers
    }
}
