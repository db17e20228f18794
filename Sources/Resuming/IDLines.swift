import Records

// The lines in which a state keeps what it knows of ids. An id is written as two numbers.

extension IDProgress.Entry {
    var line: StateLine {
        switch self {
        case .filed(let options, let filed): StateLine("ids", name: options.systemBytes, [filed.count, filed.digest])
        case .done(let ids): StateLine("done", ids.flatMap(\.numbers))
        case .unsent(let ids): StateLine("unsent", ids.flatMap(\.numbers))
        case .gone(let ids): StateLine("gone", ids.flatMap(\.numbers))
        case .failed(let id, let failure):
            StateLine(
                "tried",
                id.numbers + [failure.position, failure.text, failure.lacksID ? 1 : 0, failure.isSaved ? 1 : 0])
        case .note(let id, let note): StateLine("why", name: note.line.name, id.numbers + note.line.numbers)
        case .former(let id, let position): StateLine("former", id.numbers + [position])
        }
    }

    init?(_ line: StateLine) {
        let numbers = line.numbers
        let ids = stride(from: 1, to: numbers.count, by: 2).map {
            RecordID(high: UInt64(truncatingIfNeeded: numbers[$0 - 1]), low: UInt64(truncatingIfNeeded: numbers[$0]))
        }
        let isList = numbers.count % 2 == 0
        switch (line.word, numbers.count) {
        case ("ids", 2) where (0..<1 << 50).contains(numbers[0]):
            self = .filed(options: line.text, IDProgress.Filed(count: numbers[0], digest: numbers[1]))
        case ("done", _) where isList: self = .done(ids)
        case ("unsent", _) where isList: self = .unsent(ids)
        case ("gone", _) where isList: self = .gone(ids)
        case ("tried", 6):
            self = .failed(
                ids[0],
                IDProgress.FailedID(
                    position: numbers[2], text: numbers[3], lacksID: numbers[4] == 1, isSaved: numbers[5] == 1))
        case ("why", 4):
            guard let note = FailureNote(StateLine(line.word, name: line.name, Array(numbers[2...]))) else {
                return nil
            }
            self = .note(ids[0], note)
        case ("former", 3): self = .former(ids[0], position: numbers[2])
        default: return nil
        }
    }
}

extension RecordID {
    var numbers: [Int] { [Int(truncatingIfNeeded: high), Int(truncatingIfNeeded: low)] }
}
