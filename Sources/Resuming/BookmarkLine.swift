import Messages
import Rotation

/// The lines of a state file that hold marks. Such a line's name is a list with a NUL between its members: the followed
/// name, the file name of each overdue mark, and then any patterns.
extension StateLine {
    private static let numbersOfMark = 10

    var names: [String] {
        (name ?? []).split(separator: 0, omittingEmptySubsequences: false).map { String(systemBytes: $0) }
    }

    init(_ word: String = "marks", marks: [Mark], of name: String, patterns: [String] = [], after first: [Int] = []) {
        let overdue = marks.filter { $0.standing == .overdue }.map { $0.fileName ?? "" }
        let groups = marks.flatMap {
            $0.tail.numbers + [
                $0.offset, $0.digest, $0.node, $0.standing.rawValue, $0.size, $0.modified, $0.beginning,
                $0.created ?? 0,
            ]
        }
        self.init(
            word, name: Array(([name] + overdue + patterns).map(\.systemBytes).joined(separator: [0])), first + groups)
    }

    /// - Parameter width: How many numbers each mark has. Earlier versions of the format lack the last ones.
    func marks(from start: Int, width: Int = numbersOfMark) -> [Mark]? {
        guard numbers.count >= start, (numbers.count - start).isMultiple(of: width) else { return nil }
        var fileNames = names.dropFirst()
        var marks: [Mark] = []
        for index in stride(from: start, to: numbers.count, by: width) {
            let group = Array(numbers[index..<index + width]) + repeatElement(0, count: Self.numbersOfMark - width)
            guard let tail = range(at: index), let standing = Mark.Standing(rawValue: group[5]),
                [group[2], group[6]].allSatisfy((0..<1 << 60).contains)
            else { return nil }
            var mark = Mark(
                standing, node: group[4], created: group[9] > 0 ? group[9] : nil, size: group[6], modified: group[7])
            (mark.tail, mark.offset, mark.digest, mark.beginning) = (tail, group[2], group[3], group[8])
            if standing == .overdue { mark.fileName = fileNames.popFirst() }
            marks.append(mark)
        }
        return marks
    }
}

extension Bookmark {
    func line(for name: String) -> StateLine {
        StateLine("log", marks: marks + past, of: name, patterns: patterns, after: [since ?? -1, lastLook])
    }

    init?(_ line: StateLine) {
        guard let marks = line.marks(from: 2) else { return nil }
        self.init(since: line.numbers[0] < 0 ? nil : line.numbers[0], lastLook: line.numbers[1], all: marks)
        patterns = Array(line.names.dropFirst(1 + marks.count { $0.standing == .overdue }))
    }

    /// Reads the `bookmark` line of version 3, or the `file` line of versions 1 and 2. A last look of 0 stands for the
    /// time of the state file.
    init?(earlyLine line: StateLine) {
        let isFileLine = line.word == "file"
        guard var marks = isFileLine ? line.marks(from: 1, width: 6) : line.marks(from: 2, width: 8) else { return nil }
        for index in marks.indices where isFileLine {
            (marks[index].size, marks[index].modified) = (marks[index].offset, line.numbers[0])
        }
        self.init(since: line.numbers[0], lastLook: isFileLine ? 0 : line.numbers[1], all: marks)
    }

    private init(since: Int?, lastLook: Int, all: [Mark]) {
        self.init(since: since, lastLook: lastLook)
        marks = all.filter(\.isUnfinished)
        past = all.filter { !$0.isUnfinished }
    }
}
