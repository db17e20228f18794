extension String {
    /// The candidate that was most likely meant: one that this begins, or one a slip or two away.
    package func nearest(among candidates: [String]) -> String? {
        let typed = Array(lowercased().utf8.prefix(64))
        let mostSlips = Swift.min(2, (typed.count + 1) / 2)
        let scored = candidates.compactMap { candidate -> (name: String, slips: Int)? in
            let meant = Array(candidate.lowercased().utf8)
            if !typed.isEmpty, meant.starts(with: typed) { return (candidate, 1) }
            return abs(meant.count - typed.count) > mostSlips ? nil : (candidate, Self.distance(typed, meant))
        }
        return scored.filter { $0.slips <= mostSlips }.min { $0.slips < $1.slips }?.name
    }

    /// The fewest insertions, deletions and changes that turn one into the other.
    private static func distance(_ typed: [UInt8], _ meant: [UInt8]) -> Int {
        var row = Array(0...meant.count)
        for byte in typed {
            var next = [row[0] + 1]
            for (index, wanted) in meant.enumerated() {
                next.append(Swift.min(next[index] + 1, row[index + 1] + 1, row[index] + (byte == wanted ? 0 : 1)))
            }
            row = next
        }
        return row[meant.count]
    }
}
