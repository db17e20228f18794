import Messages
import Platform
import Records
import Units

/// Implements `pace ctl`, which sends one command to a running pace.
package struct ControlClient {
    private static let answerTimeout = Time.seconds(10)

    let path: String

    package init(path: String) { self.path = path }

    /// Returns the text of the answer.
    package func send(_ words: [String]) throws(Failure) -> String {
        let socket: Descriptor
        do {
            socket = try Socket.connect(to: path)
        } catch {
            guard [.notFound, .connectionRefused].contains(error) else { throw Failure("\(path): \(error)") }
            throw Failure("\(path): nothing listens there; start pace with --control \(path)")
        }
        return try send(words, through: socket)
    }

    func send(_ words: [String], through socket: Descriptor, within time: Time = answerTimeout) throws(Failure)
        -> String
    {
        Signal.brokenPipe.ignore()
        let answer = try naming(path) { try exchange(words, through: socket, within: time) }
        let parts = answer.split(separator: .newline, maxSplits: 1, omittingEmptySubsequences: false)
            .map { String(decoding: $0, as: UTF8.self) }
        guard parts.count == 2, let status = Int32(parts[0]).flatMap(ExitStatus.init) else {
            throw Failure("\(path): the program that listens there does not answer like pace; check the path")
        }
        guard status == .success else { throw Failure(parts[1], status: status) }
        return parts[1]
    }

    private func exchange(_ words: [String], through socket: Descriptor, within time: Time) throws -> [UInt8] {
        try socket.writeAll(Array((words.joined(separator: " ") + "\n").utf8))
        var answer: [UInt8] = []
        while answer.count < 1 << 16 {
            guard socket.wait(until: .readable, for: time) else {
                throw Failure("\(path): no answer in \(time.spelled); is that pace stopped?")
            }
            guard let bytes = try socket.read(upTo: 4096) else { continue }
            if bytes.isEmpty { break }
            answer += bytes
        }
        return answer
    }
}
