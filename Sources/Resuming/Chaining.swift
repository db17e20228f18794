extension AnySequence {
    /// The elements of each part in turn. `joined()` would look a type up for each element, since the parts hide theirs.
    @inline(__always)
    init(chaining parts: [AnySequence<Element>]) {
        self.init { () -> AnyIterator<Element> in
            var iterators = parts.reversed().map { $0.makeIterator() }
            return AnyIterator {
                while let iterator = iterators.last {
                    if let element = iterator.next() { return element }
                    iterators.removeLast()
                }
                return nil
            }
        }
    }
}
