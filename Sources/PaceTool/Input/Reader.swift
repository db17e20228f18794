import Records

/// Turns the bytes of one input into records.
final class Reader {
    let input: any Input
    private let longestRecord: Int
    private var framer: Framer
    private(set) var isAtEnd = false

    init(_ input: any Input, settings: InputSettings) {
        self.input = input
        longestRecord = settings.longestRecord
        framer = Framer(DelimitedFraming(.lines), longestRecord: longestRecord)
    }

    /// Why no more records can come, although there is more input.
    var failure: Failure? {
        guard framer.isStuck else { return nil }
        let record = "record \(framer.recordCount + 1) is longer than \(longestRecord.spelledAsSize)"
        return Failure("\(input.name): \(record); raise --max-record")
    }

    /// Reads once, and returns the records that this completes.
    func read(upTo size: Int) throws -> [Run] {
        var reading = Reading.nothingYet
        try framer.fill(upTo: size) { space in
            reading = try input.read(into: space)
            return if case .bytes(let count) = reading { count } else { 0 }
        }
        switch reading {
        case .bytes: return framer.frame().map { [$0] } ?? []
        case .nothingYet: return []
        case .end: return finish()
        }
    }

    /// Ends the input here, and returns what is left of it.
    func finish() -> [Run] {
        isAtEnd = true
        return framer.frameAtPause(isEnd: true).map { [$0] } ?? []
    }
}
