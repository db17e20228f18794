import Platform
import Records
import Resuming
import Rotation
import Units

package struct InputSettings {
    package enum Boundary: Equatable {
        /// Lines of text, in any of the encodings and line endings that pace recognises.
        case lines
        case delimiter([UInt8])
        case sized(Int)
    }

    package var operands = ["-"]
    /// The files that pace writes, which no pattern may match.
    package var ownFiles = OwnFiles.Paths()
    package var isTicking = false
    package var follows = false
    package var startsFromEnd = false
    /// Whether following stops once the present content of the files has been read.
    package var isOnce = false
    /// Whether each record is written with a stamp, which would spoil binary data.
    package var isStamped = false
    /// Whether the pace counts bytes, which suggests that the user means to copy a file.
    package var isPacedByBytes = false
    package var boundary = Boundary.lines
    package var table: Table?
    package var ids: IDFields?
    package var recordStart: Pattern?
    package var recordTimeout = Time.milliseconds(250)
    package var longestRecord = 16 << 20
    /// Whether input is consumed as fast as it comes, which makes large reads and large pipes worthwhile. With a slower
    /// consumer they would only hide the backlog.
    package var isBrisk = false
    /// How soon the state keeps the records from a pipe.
    package var keeping = PipeKeeper.Urgency.beforeWait
    /// Whether the subscriber is told when all that is left of the input could be read at once.
    package var tellsWhenFinite = false
    /// Whether the subscriber is told where each file begins.
    package var tellsOfFiles = false

    package init() {}

    package var readSize: Int { isBrisk ? 256 << 10 : 64 << 10 }

    package var forState: JobInput {
        JobInput(
            kind: isTicking ? .ticks : follows ? .followed : .stream, operands: operands, table: table, size: totalSize,
            ids: ids)
    }

    package var isBinary: Bool { if case .sized = boundary { true } else { false } }
    var isText: Bool { boundary == .lines }

    package var syntax: Syntax {
        switch boundary {
        case .lines: .lines
        case .delimiter(let delimiter): Syntax(delimiter: delimiter)
        case .sized: Syntax(delimiter: [])
        }
    }

    /// Whether some input cannot be read again, as a pipe cannot.
    package var hasPipe: Bool { operands.contains { (try? FileStatus(operand: $0).kind) ?? .regular != .regular } }

    /// The size of the whole input, if it is all regular files that are read to their ends.
    package var totalSize: Int? {
        let sizes = operands.compactMap { operand -> Int? in
            guard let status = try? FileStatus(operand: operand), status.kind == .regular else { return nil }
            return status.size - (operand == "-" ? Descriptor.standardInput.offset ?? 0 : 0)
        }
        return sizes.count == operands.count && !follows && !isTicking ? sizes.reduce(0, +) : nil
    }

    func following(_ operands: [String], hasState: Bool) -> FollowSettings {
        var settings = FollowSettings()
        (settings.operands, settings.ownFiles, settings.hasState) = (operands, ownFiles, hasState)
        (settings.isOnce, settings.startsFromEnd, settings.isText) = (isOnce, startsFromEnd, isText)
        (settings.delimiter, settings.descriptorLimit) = (syntax.delimiter, DescriptorLimit.highest)
        if case .sized(let size) = boundary { settings.recordSize = size }
        return settings
    }

    func makeFramer(file: [UInt8]? = nil, syntax: Syntax? = nil) -> Framer {
        let syntax = syntax ?? self.syntax
        let framing: any Framing =
            if case .sized(let size) = boundary {
                SizedFraming(size: size)
            } else if let recordStart {
                MultilineFraming(syntax, reach: Pattern.reach, opensRecord: recordStart.matches)
            } else {
                DelimitedFraming(syntax)
            }
        return Framer(framing, longestRecord: longestRecord, file: file)
    }
}
