import Messages
import Records
import Units

/// A record of a followed file that is too long, as far as it has been skipped.
struct LongRecord {
    let path: String
    let offset: Int
    var size = 0
    var skip: LongRecordSkip

    func failure(limit: Int) -> Failure {
        Failure(
            "\(FileInput.name(of: path)): the record of \(size) bytes at offset \(offset) is longer than "
                + "\(limit.spelledAsSize), and is left out; raise --max-record to have such records delivered")
    }

    func failureOfQuote(limit: Int) -> Failure {
        Failure(
            "\(FileInput.name(of: path)): the row at offset \(offset) is longer than \(limit.spelledAsSize), and has a "
                + "line end inside quotes; close the quote if it was left open, or raise --max-record")
    }
}
