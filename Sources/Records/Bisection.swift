extension Array {
    /// Counts by bisection, so all elements that meet the condition must come before those that do not.
    @inlinable public func countOfLeading(where condition: (Element) -> Bool) -> Int {
        var candidates = indices
        while !candidates.isEmpty {
            let middle = candidates.lowerBound + candidates.count / 2
            candidates = condition(self[middle]) ? middle + 1..<candidates.upperBound : candidates.lowerBound..<middle
        }
        return candidates.lowerBound
    }
}
