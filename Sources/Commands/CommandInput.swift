import Platform
import Records

/// A pipe that brings records to a command's standard input, as fast as the command reads them.
final class CommandInput {
    private var farEnd: Descriptor?
    private var watch: Watch?
    /// The records left to write. They are not copied into one buffer, because a batch can be large.
    private var parcels: ArraySlice<Parcel>
    private var written = 0

    init(_ parcels: [Parcel], on loop: EventLoop) throws(SystemError) {
        let (reader, writer) = try Descriptor.makePipe()
        farEnd = reader
        self.parcels = parcels.dropLast().map { $0.closed() } + parcels.suffix(1)
        watch = Watch(writer.nonBlocking(), for: .writable, on: loop, owner: self) { $0.write(to: writer) }
        write(to: writer)
    }

    /// Hands over the command's end of the pipe. pace's copy closes when the caller releases it, after starting the
    /// command.
    func takeFarEnd() -> Descriptor? { farEnd.take() }

    private func write(to pipe: Descriptor) {
        // A failed write is not an error, because a command that closes its input has read all that it wants.
        while let parcel = parcels.first, let count = try? pipe.write(parcel.bytes.part(written..<parcel.size)) ?? 0 {
            written += count
            guard written == parcel.size else {
                watch?.isOn = true
                return
            }
            parcels = parcels.dropFirst()
            written = 0
        }
        watch = nil
    }
}
