import Units

/// Names an element of a `Slab`. After the element has been removed, its identifier is given to another.
struct Identifier: Hashable {
    private let rawValue: Int32

    fileprivate init(_ index: Int) { rawValue = Int32(truncatingIfNeeded: index) }

    /// Identifiers are small numbers without gaps, so they can index an array.
    var index: Int { Int(rawValue) }
}

/// Keeps elements in place, and names each by an identifier. It grows by pages, so no element is ever moved or held twice.
struct Slab<Element: ~Copyable>: ~Copyable {
    private static var pageShift: Int { 6 }

    private var pages: [UnsafeMutablePointer<Element>] = []
    private var isInUse: [Bool] = []
    private var unused: [Identifier] = []
    private let inPlace = InPlace()

    deinit {
        for identifier in identifiers { address(of: identifier).deinitialize(count: 1) }
        for page in pages { page.deallocate() }
    }

    var count: Int { isInUse.count - unused.count }
    var identifiers: [Identifier] { isInUse.indices.compactMap { isInUse[$0] ? Identifier($0) : nil } }

    func contains(_ identifier: Identifier) -> Bool { isInUse[identifier.index] }

    subscript(identifier: Identifier) -> Element {
        unsafeAddress { UnsafePointer(address(of: identifier)) }
        unsafeMutableAddress { address(of: identifier) }
    }

    mutating func insert(_ element: consuming Element) -> Identifier {
        let identifier = unused.popLast() ?? Identifier(isInUse.count)
        if identifier.index == isInUse.count { isInUse.append(false) }
        if identifier.index >> Self.pageShift == pages.count { pages.append(.allocate(capacity: 1 << Self.pageShift)) }
        isInUse[identifier.index] = true
        address(of: identifier).initialize(to: element)
        return identifier
    }

    mutating func remove(_ identifier: Identifier) -> Element {
        precondition(contains(identifier))
        let element = address(of: identifier).move()
        isInUse[identifier.index] = false
        unused.append(identifier)
        return element
    }

    private func address(of identifier: Identifier) -> UnsafeMutablePointer<Element> {
        assert(contains(identifier))
        return pages[identifier.index >> Self.pageShift] + identifier.index & (1 << Self.pageShift - 1)
    }
}
