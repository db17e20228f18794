import Platform
import Records

/// A pipe that brings records to a command's standard input, as fast as the command cares to read them.
final class CommandInput {
    private var farEnd: Descriptor?
    private var watch: Watch?
    private var rest: ArraySlice<UInt8>

    init(_ runs: [Run], on loop: EventLoop) throws(SystemError) {
        let (reader, writer) = try Descriptor.makePipe()
        farEnd = reader
        rest = runs.enumerated().reduce(into: []) { bytes, item in
            let run = item.offset == runs.count - 1 ? item.element : item.element.closed()
            withExtendedLifetime(run) { bytes += run.bytes }
        }
        watch = Watch(writer.nonBlocking(), for: .writable, on: loop) { [unowned self] in write(to: writer) }
        write(to: writer)
    }

    /// The end for the command. It closes here once the command has been started with it.
    func takeFarEnd() -> Descriptor? { farEnd.take() }

    private func write(to pipe: Descriptor) {
        // A command that closes its input has all that it wants.
        rest = rest.dropFirst(rest.withUnsafeBytes { bytes in try? pipe.write(bytes) ?? 0 } ?? rest.count)
        if rest.isEmpty { watch = nil } else { watch?.isOn = true }
    }
}
