import Platform
import Records

struct InputSettings {
    enum Boundary: Equatable {
        /// Lines of text, however it was saved.
        case lines
        case delimiter([UInt8])
        case sized(Int)
    }

    var operands = ["-"]
    var isTicking = false
    var follows = false
    var startsFromEnd = false
    var boundary = Boundary.lines
    var recordStart: Pattern?
    var recordTimeout = Duration.milliseconds(250)
    var longestRecord = 16 << 20
    /// Whether input is taken as fast as it comes. Otherwise large reads and pipes would only hide the backlog.
    var isBrisk = false
    /// How much may be in hand when the next read starts. A fast rate would lose time waiting for each read.
    var readAhead = 0

    var readSize: Int { isBrisk ? 256 << 10 : 64 << 10 }
    var isText: Bool { boundary == .lines }

    var syntax: Syntax {
        switch boundary {
        case .lines: .lines
        case .delimiter(let delimiter): Syntax(delimiter: delimiter)
        case .sized: Syntax(delimiter: [])
        }
    }

    func makeFramer(lineEnd: UInt8 = .newline) -> Framer {
        var syntax = syntax
        if isText { syntax.delimiter = [lineEnd] }
        let framing: any Framing =
            if case .sized(let size) = boundary {
                SizedFraming(size: size)
            } else if let recordStart {
                MultilineFraming(syntax, reach: Pattern.reach, opensRecord: recordStart.matches)
            } else {
                DelimitedFraming(syntax)
            }
        return Framer(framing, longestRecord: longestRecord)
    }
}
