import Messages

/// A bookmark as a line of a state file.
extension Bookmark {
    func line(for name: String) -> StateLine {
        let names = ([name] + spots.compactMap(\.fileName)).map(\.systemBytes).joined(separator: [0])
        let groups = spots.flatMap {
            $0.tail.numbers + [$0.offset, $0.digest, $0.node, $0.standing.rawValue, $0.size, $0.modified]
        }
        return StateLine("bookmark", name: Array(names), [since, lastRun ?? 0] + groups)
    }

    /// Reads a `bookmark` line, or the `file` line of versions 1 and 2.
    static func parse(_ line: StateLine) -> (name: String, Bookmark)? {
        let isEarly = line.word == "file"
        let (start, width) = isEarly ? (1, 6) : (2, 8)
        guard line.numbers.count % width == start else { return nil }
        var names = (line.name ?? []).split(separator: 0).map { String(systemBytes: $0) }[...]
        let name = names.popFirst() ?? ""
        var bookmark = Bookmark(since: line.numbers[0], spots: [])
        if !isEarly, line.numbers[1] > 0 { bookmark.lastRun = line.numbers[1] }
        for index in stride(from: start, to: line.numbers.count, by: width) {
            let group = Array(line.numbers[index..<index + width])
            guard let tail = line.range(at: index), let standing = Standing(rawValue: group[5]) else { return nil }
            var spot = Spot(
                offset: group[2], tail: tail, digest: group[3], node: group[4], standing: standing,
                size: isEarly ? group[2] : group[6], modified: isEarly ? bookmark.since : group[7])
            if standing == .overdue { spot.fileName = names.popFirst() }
            bookmark.spots.append(spot)
        }
        return (name, bookmark)
    }
}
