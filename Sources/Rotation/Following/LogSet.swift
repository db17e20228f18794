/// Logs without repeats, in the order in which they were inserted.
struct LogSet {
    private(set) var all: [Log] = []
    private var members: Set<ObjectIdentifier> = []

    var isEmpty: Bool { all.isEmpty }

    mutating func insert(_ log: Log) {
        if members.insert(ObjectIdentifier(log)).inserted { all.append(log) }
    }

    mutating func take() -> [Log] {
        for log in all { members.remove(ObjectIdentifier(log)) }
        return exchange(&all, with: [])
    }
}
