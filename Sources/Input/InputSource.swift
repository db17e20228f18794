import Flow
import Messages
import Platform
import Records

/// Reads the inputs of a run into a feed.
package protocol InputSource: AnyObject {
    /// Whether input is known to be there that has not been read. A followed file does not count, because it has no end.
    var hasUnreadInput: Bool { get }
    /// Standard input, if the records that are not sent can be handed back to it.
    var standardInput: SeekableInput? { get }

    func start()
    /// Reads once more from the open inputs, if the feed has room.
    func read()
    /// Accounts for half-read records, and for the input that is left.
    func closeEarly(_ ending: EarlyEnd)
}

/// Where the unread rest of the input is kept at an early end.
package protocol RemainderFile: AnyObject {
    var path: String { get }
    var failure: Failure? { get }
    /// - Parameter isContinuation: Whether the bytes continue the record that was appended last.
    func appendUnread(_ parcel: Parcel, isContinuation: Bool)
    /// Blocks until everything appended has been written, and returns whether the writing succeeded.
    func drain(wasSignalled: Bool) -> Bool
}

/// What is to become of the input that an early end leaves unread.
package struct EarlyEnd {
    /// Gets the unread rest of regular files.
    var file: (any RemainderFile)?
    let keepsStandardInput: Bool
    let wasSignalled: Bool
    /// Whether the rest of a pipe whose writers have gone is saved too. That is for a run which a long hold ends, where
    /// nobody has asked for the run to end.
    let savesEndedPipes: Bool

    package init(
        savingTo file: (any RemainderFile)?, keepsStandardInput: Bool, wasSignalled: Bool, savesEndedPipes: Bool
    ) {
        (self.file, self.keepsStandardInput) = (file, keepsStandardInput)
        (self.wasSignalled, self.savesEndedPipes) = (wasSignalled, savesEndedPipes)
    }
}

/// A standard input that can be rewound for the next program to read.
package struct SeekableInput {
    /// The offset in the file at which reading began, and how many bytes were skipped before the first record.
    let fileOffset: Int
    var skipped = 0
    /// The offsets in the feed at which the records of standard input start and end.
    let start: Int
    var end = Int.max

    package func holds(_ parcel: Parcel) -> Bool { start <= parcel.offset && parcel.offset < end }

    /// Leaves standard input just after the record that ends at `offset` in the feed, as head(1) does.
    package func handBack(after offset: Int) {
        guard let reached = Descriptor.standardInput.offset else { return }
        Descriptor.standardInput.seek(to: min(fileOffset + skipped + max(offset - start, 0), reached))
    }
}
