import Messages
import Platform
import Records
import Units

/// The file of --output or --undelivered. Others may rotate, edit or remove it during a run, so the writer checks that
/// the name still leads to the open file before it counts anything as written. When the file has
/// changed, the check compares and syncs files on the queue, so that nothing is written before a loss is known.
package final class AppendedFile: Sink {
    package let path: String
    /// Anything but a regular file is treated like standard output: what has been written there cannot be checked.
    package let isRegular: Bool
    /// What a file that is begun during the run opens with, and what ends its lines.
    package var layout: (header: [UInt8], delimiter: [UInt8]) = ([], [])

    private let option: String
    private let loop: EventLoop
    private let console: any Messenger
    private var file: OpenFile
    /// The bytes of the file that pace has written, as of the last check. Others may have appended some in between.
    private var counted: Range<Int>
    /// How many bytes have been written since the last check.
    private var uncounted = 0
    private var isNameSynced = false

    private struct OpenFile {
        let descriptor: Descriptor
        let status: FileStatus
        let sink: DescriptorSink
        /// A second descriptor, if the file is a regular one that may be read.
        let reader: Descriptor?

        init(path: String, on loop: EventLoop) throws(SystemError) {
            descriptor = try Descriptor(path: path, .append)
            status = try descriptor.status
            sink = DescriptorSink(descriptor, on: loop)
            reader = try? Descriptor.ofRegularFile(at: path)
        }
    }

    package init(path: String, option: String, on loop: EventLoop, console: any Messenger) throws(Failure) {
        self.path = path
        self.option = option
        self.loop = loop
        self.console = console
        Descriptor.awaitLease(on: path, .append)
        file = try naming("\(option): \(path)") { try OpenFile(path: path, on: loop) }
        isRegular = file.status.kind == .regular
        counted = file.status.size..<file.status.size
    }

    package var descriptor: Descriptor { file.descriptor }
    package var size: Int { (try? descriptor.status.size) ?? 0 }

    /// How a message about the file begins.
    package var label: String { "\(option): \(path)" }

    package func failure(_ reason: some CustomStringConvertible) -> Failure { Failure("\(label): \(reason)") }

    /// Returns `nil` if the file cannot be read.
    package func peek(_ range: Range<Int>) -> [UInt8]? { try? file.reader?.peek(range.count, at: range.lowerBound) }

    /// Counts what the file already holds as written by pace, because earlier runs of the job have written it.
    package func claimEarlierBytes() {
        counted = 0..<counted.upperBound
    }

    /// What has to come before the next record: the header in an empty file, or the delimiter that the last line lacks.
    package var leadIn: [UInt8] {
        let size = size
        guard isRegular, size > 0 else { return layout.header }
        if let mark = peek(0..<4), mark.isEmptyText, !layout.header.isEmpty {
            return Array(layout.header.dropFirst(layout.header.starts(with: mark) ? mark.count : 0))
        }
        // A table that a spreadsheet has saved again may have other line ends than the input.
        let delimiter = layout.header.isEmpty ? layout.delimiter : layout.delimiter.suffix(1)
        let end = peek(max(size - delimiter.count, 0)..<size)
        return end == nil || end == delimiter ? [] : layout.delimiter
    }

    /// Removes half a record that has just been written.
    package func takeBack(_ count: Int) throws(SystemError) {
        try descriptor.shorten(by: count)
        uncounted -= count
    }

    /// What has to be synced for the bytes so far to be on the disk. A new file is there only when its directory is.
    package func takeFilesToSync() -> [Descriptor] {
        guard isRegular, !exchange(&isNameSynced, with: true) else { return [descriptor] }
        return [descriptor] + [try? Descriptor(path: Path.parent(of: Path.target(of: path)), .read)].compactMap { $0 }
    }

    // MARK: Following the name

    /// Checks that the name still leads to the open file, and that the file has not been truncated. If not, writing goes
    /// on in a file of that name, and any loss is reported. All bytes so far count as written afterwards.
    /// - Returns: Whether the file has changed.
    @discardableResult
    package func follow() throws(SystemError) -> Bool {
        guard isRegular else { return false }
        let present = try? FileStatus(path: path)
        if let present, present.identity == file.status.identity, present.size >= counted.upperBound + uncounted {
            counted = counted.lowerBound..<present.size
            uncounted = 0
            return false
        }
        let old = file
        let unsaved = try judgeChange()
        try old.descriptor.synchronize()
        try old.descriptor.checkClosing()
        file = try OpenFile(path: path, on: loop)
        try descriptor.writeAll(leadIn)
        let start = size
        for offset in stride(from: unsaved.lowerBound, to: unsaved.upperBound, by: LineComparison.pieceSize) {
            let count = min(LineComparison.pieceSize, unsaved.upperBound - offset)
            try descriptor.writeAll(old.reader?.peek(count, at: offset) ?? [])
        }
        try descriptor.synchronize()
        // A copy of the old file holds the earlier results too.
        let isCopy = !counted.isEmpty && (try? old.descriptor.status.isRemoved) == true
        counted = (isCopy ? min(counted.lowerBound, start) : start)..<size
        uncounted = 0
        isNameSynced = false
        return true
    }

    /// Reports a loss that has happened since the last write, or that shows only when the file is closed.
    package func checkAtEnd() {
        do { try descriptor.checkClosing() } catch { console.report(failure(error)) }
        guard isRegular, let status = try? descriptor.status,
            status.isRemoved || status.size < counted.upperBound
        else { return }
        _ = try? judgeChange()
    }

    /// Reports whether counted bytes may be missing now, and returns the uncounted bytes that have to be written again.
    private func judgeChange() throws(SystemError) -> Range<Int> {
        let old = try descriptor.status
        if old.size < counted.upperBound + uncounted {
            if !counted.isEmpty || uncounted > 0 { reportLoss("truncated") }
            return 0..<0
        }
        guard old.isRemoved, !wasCompressed(old) else { return 0..<0 }
        let replacement = try? Descriptor.ofRegularFile(at: path)
        let written = counted.lowerBound..<old.size
        let found =
            if let reader = file.reader, let replacement {
                try LineComparison.end(ofLinesIn: written, of: reader, thatAreIn: replacement, by: layout.delimiter)
            } else {
                written.lowerBound
            }
        if found < counted.upperBound { reportLoss(replacement == nil ? "removed" : "replaced") }
        return max(found, old.size - uncounted)..<old.size
    }

    /// Whether the file has been renamed and then compressed, which keeps its time.
    private func wasCompressed(_ old: FileStatus) -> Bool {
        let (directory, name) = (Path.parent(of: path), Path.lastName(of: path))
        return ((try? FileSystem.names(in: directory)) ?? []).contains { other in
            other.hasPrefix(name) && Compression.hasSuffix(other)
                && (try? FileStatus(path: Path.join(directory, other)).modified) == old.modified
        }
    }

    private func reportLoss(_ change: String) {
        let contents = option == "--output" ? "results" : "records"
        console.report(
            Failure("\(option): \(path) was \(change) during the run, so \(contents) may be missing from it"))
    }

    // MARK: As a sink

    package var preferredSize: Int { file.sink.preferredSize }

    package func write(_ bytes: Bytes) throws(SystemError) -> Int {
        let count = try file.sink.write(bytes)
        uncounted += count
        return count
    }

    package func whenWritable(_ action: @escaping () -> Void) { file.sink.whenWritable(action) }
    package func waitUntilWritable(for timeout: Time?) -> Bool { file.sink.waitUntilWritable(for: timeout) }
    package func stretch(by size: Int) { file.sink.stretch(by: size) }
}
