import Platform

/// Keeps each name's state under a Redis key, where one atomic script decides on the server's clock.
package final class RedisStore: TurnStore {
    package let description: String
    private let key: [UInt8]
    private let script: RedisScripting

    package init(_ location: RedisLocation, name: [UInt8], on loop: EventLoop) {
        description = location.description
        script = RedisScripting(TurnScript.source, at: location, on: loop)
        key = "pace:".utf8 + name
    }

    package func ask(_ request: TurnRequest, then reply: @escaping (Result<TurnReply, StoreError>) -> Void) {
        // A turn is handed back only if that can be done at once.
        guard request.ticket != nil || script.isReady else { return reply(.failure(.passing("not connected"))) }
        script.run([Array("1".utf8), key] + TurnScript.arguments(for: request).map { Array($0.utf8) }) {
            [self] result in
            reply(result.flatMap(interpret))
        }
    }

    private func interpret(_ answer: RedisScripting.Answer) -> Result<TurnReply, StoreError> {
        if case .error(let error) = answer.value {
            let place = "\(description): the key '\(String(systemBytes: key))'"
            return .failure(
                error.hasPrefix(TurnScript.newer) ? .newer(place) : .damaged(place, removal: "delete it with DEL"))
        }
        guard let decision = TurnScript.decision(in: answer.value) else { return .failure(.senseless(description)) }
        return .success(TurnReply(decision: decision, askedAt: answer.askedAt, usualTrip: answer.usualTrip))
    }
}
