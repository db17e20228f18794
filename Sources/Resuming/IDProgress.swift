import Records

/// How far a job has come that knows its records by their ids.
///
/// An id that is done first stands in the journal, in one block with its result. It moves to the `IDFile` only when the
/// journal is replaced, so no crash can leave the two files at odds.
struct IDProgress: Equatable {
    /// The part of the file of ids that counts.
    struct Filed: Equatable {
        var count = 0
        var digest = Digest().value
    }

    /// What is remembered of an id whose record has failed.
    struct FailedID: Equatable {
        /// Where the record stood when it last failed.
        let position: Int
        /// A digest of its text. A record that has been edited since counts as new.
        let text: Int
        /// Whether the record has no id, and is known by its text instead.
        let lacksID: Bool
        var isSaved: Bool
    }

    enum Entry: Equatable {
        /// Names the options that give the ids. All ids that are done are in the file.
        case filed(options: String, Filed)
        case done([RecordID])
        /// These ids have been read, and are neither done nor have failed.
        case unsent([RecordID])
        /// Nothing more is expected of these ids, although they are not done.
        case gone([RecordID])
        case failed(RecordID, FailedID)
        case note(RecordID, FailureNote)
        /// The record had this position before the job changed over to ids, and keeps the `PACE_ID` of that position.
        case former(RecordID, position: Int)
    }

    static let mostIDsInAnEntry = 1024

    private(set) var options = ""
    private(set) var filed = Filed()
    /// The ids that are done and are not in the file.
    private(set) var recent: [RecordID] = []
    private(set) var unsent: Set<RecordID> = []
    private(set) var failed: [RecordID: FailedID] = [:]
    private(set) var notes: [RecordID: FailureNote] = [:]
    private(set) var formerPositions: [RecordID: Int] = [:]

    var doneCount: Int { filed.count + recent.count }
    /// Whether no record has ever had an id, as after a run with the wrong field.
    var isUnused: Bool { doneCount == 0 && unsent.isEmpty && failed.values.allSatisfy(\.lacksID) }

    mutating func apply(_ entry: Entry) {
        switch entry {
        case .filed(let options, let filed): (self.options, self.filed, recent) = (options, filed, [])
        case .done(let ids):
            recent += ids
            forget(ids)
        case .gone(let ids): forget(ids)
        case .unsent(let ids): unsent.formUnion(ids)
        case .failed(let id, let failure):
            unsent.remove(id)
            failed[id] = failure
        case .note(let id, let note): notes[id] = note
        case .former(let id, let position): formerPositions[id] = position
        }
    }

    private mutating func forget(_ ids: [RecordID]) {
        guard !unsent.isEmpty || !failed.isEmpty || !formerPositions.isEmpty else { return }
        for id in ids {
            unsent.remove(id)
            (failed[id], notes[id], formerPositions[id]) = (nil, nil, nil)
        }
    }

    /// Entries that rebuild this value. They are made only when they are needed, because there may be millions.
    var entries: AnySequence<Entry> {
        let parts = [
            AnySequence([.filed(options: options, filed)]), AnySequence(recent.pieces.map(Entry.done)),
            AnySequence(Array(unsent).pieces.map(Entry.unsent)), AnySequence(failed.lazy.map(Entry.failed)),
            AnySequence(notes.lazy.map(Entry.note)), AnySequence(formerPositions.lazy.map(Entry.former)),
        ]
        return AnySequence(chaining: parts)
    }
}

extension [RecordID] {
    /// The ids in pieces that each fit into one entry.
    var pieces: LazyMapSequence<StrideTo<Int>, [RecordID]> {
        stride(from: 0, to: count, by: IDProgress.mostIDsInAnEntry).lazy.map {
            Array(self[$0...].prefix(IDProgress.mostIDsInAnEntry))
        }
    }
}
