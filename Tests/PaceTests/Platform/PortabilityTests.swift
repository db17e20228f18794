import Foundation
import Testing

@testable import Platform

/// The ways that Darwin needs, which run on Linux too.
@Suite struct PortabilityTests {
    func ready(_ way: Readiness, _ watches: [(Descriptor, Watch.Event)]) -> [Bool] {
        var entries = watches.map { pollfd(fd: $0.number, events: $1.mask, revents: 0) }
        way.wait(for: &entries, milliseconds: 0)
        return entries.map { $0.revents != 0 }
    }

    @Test(arguments: [Readiness.native, .select]) func bytesRoomAndEitherEndOfAFIFOAreSeen(way: Readiness) throws {
        let path = NSTemporaryDirectory() + "pace-\(UUID().uuidString)"
        try #require(mkfifo(path, 0o600) == 0)
        defer { unlink(path) }
        var reader: Descriptor? = try Descriptor(path: path, .read)
        var writer: Descriptor? = try Descriptor(path: path, .write)
        #expect(ready(way, [(reader!, .readable), (writer!, .writable), (writer!, .hangUp)]) == [false, true, false])
        try writer?.writeAll([1])
        #expect(ready(way, [(reader!, .readable), (reader!, .hangUp)]) == [true, false])
        _ = try reader?.read(upTo: 1)
        // A child that another test is just starting may hold a copy for a moment.
        func comes(_ descriptor: Descriptor, _ event: Watch.Event) -> Bool {
            var entries = [pollfd(fd: descriptor.number, events: event.mask, revents: 0)]
            return (0..<9).contains { _ in way.wait(for: &entries, milliseconds: 30_000) > 0 && entries[0].revents != 0
            }
        }
        writer = nil
        #expect(comes(reader!, .readable))
        writer = try Descriptor(path: path, .write)
        reader = nil
        #expect(comes(writer!, .hangUp))
    }

    @Test func aPipeThatCannotBeOpenedAnewGetsLargeWritesAndNeverBlocks() throws {
        let (reader, writer) = try Descriptor.makePipe()
        let (outlet, bytes) = (Outlet(writer) { _ in nil }, [UInt8](repeating: 1, count: 1 << 20))
        var sizes: [Int] = []
        for size in [3000, 1 << 20, 1 << 20] + Array(repeating: 1 << 20, count: 200) {
            sizes.append(try bytes.prefix(size).withUnsafeBytes(outlet.write))
        }
        #expect(sizes[0] == 3000 && sizes[1] > 8192 && sizes.last == 0 && sizes.reduce(0, +) == reader.unreadCount)
    }
}
