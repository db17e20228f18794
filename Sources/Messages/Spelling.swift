extension String {
    /// Returns the candidate that the user most likely meant to type, ignoring case. A candidate qualifies if it begins
    /// with this string, or differs from this string by at most two edits (fewer for a very short string).
    package func nearest(among candidates: [String]) -> String? {
        let typed = Array(lowercased().utf8.prefix(64))
        let mostEdits = Swift.min(2, (typed.count + 1) / 2)
        let scored = candidates.compactMap { candidate -> (name: String, edits: Int)? in
            let meant = Array(candidate.lowercased().utf8)
            if !typed.isEmpty, meant.starts(with: typed) { return (candidate, 1) }
            return abs(meant.count - typed.count) > mostEdits ? nil : (candidate, Self.editDistance(typed, meant))
        }
        return scored.filter { $0.edits <= mostEdits }.min { $0.edits < $1.edits }?.name
    }

    /// The fewest insertions, deletions and replacements of a byte that turn `typed` into `meant`.
    private static func editDistance(_ typed: [UInt8], _ meant: [UInt8]) -> Int {
        var row = Array(0...meant.count)
        for byte in typed {
            var next = [row[0] + 1]
            for (index, wanted) in meant.enumerated() {
                let afterInsertion = next[index] + 1
                let afterDeletion = row[index + 1] + 1
                let afterReplacement = row[index] + (byte == wanted ? 0 : 1)
                next.append(Swift.min(afterInsertion, afterDeletion, afterReplacement))
            }
            row = next
        }
        return row[meant.count]
    }
}
