import Messages
import Testing

@testable import Sharing

@Suite struct RedisWireTests {
    @Test func aReplyMayComeInPieces() throws {
        let wire = Array("*6\r\n+OK\r\n-ERR no\r\n:-7\r\n$4\r\na\r\nb\r\n$-1\r\n*2\r\n*-1\r\n$0\r\n\r\n".utf8)
        for end in 0..<wire.count {
            var part = wire[..<end]
            #expect(try RESP.take(from: &part) == nil && part.count == end)
        }
        var whole = wire[...]
        let expected: [RESP] = [
            .text([79, 75]), .error("ERR no"), .integer(-7), .text([97, 13, 10, 98]), .null,
            .array([.null, .text([])]),
        ]
        #expect(try RESP.take(from: &whole) == .array(expected) && whole.isEmpty)
    }

    @Test(arguments: [
        "HTTP/1.1", "+a\n", "+\n", ":x\r\n", "$-2\r\n", "$999999999\r\n", "$1\r\nabc",
        String(repeating: "*1\r\n", count: 9),
    ])
    func rubbishIsRefused(wire: String) {
        var bytes = Array(wire.utf8)[...]
        #expect(throws: RESP.Malformed.self) { try RESP.take(from: &bytes) }
    }

    @Test func urls() {
        let location = RedisLocation("redis://me:p%40ss@:@[::1]:7000/3")
        #expect(location?.password == Array("p@ss@:".utf8) && location?.description == "redis://me:@[::1]:7000/3")
        #expect(RedisLocation("redis://host/")?.description == "redis://host:6379")
    }

    @Test(arguments: [
        "rediss://:secret@h", "redis:/:secret@h", "redis://h?password=secret", "redis://:secret",
        "http://:secret@h",
    ])
    func aBadURLIsRefusedWithoutBeingRepeated(url: String) {
        let failure = #expect(throws: Failure.self) { try settings("try x 1s --store " + url) }
        #expect(failure?.status == .usage && failure?.message.contains("secret") == false)
    }
}
