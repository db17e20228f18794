/// A ring of elements that is cheap to change at both ends. It keeps little spare room, because each key has its own
/// deque. Its code is inlinable, so that other modules get a version for their own element type.
public struct Deque<Element> {
    @usableFromInline var slots: ContiguousArray<Element?> = []
    @usableFromInline var head = 0
    @usableFromInline var used = 0

    @inlinable public init() {}

    @inlinable public var count: Int { used }
    @inlinable public var isEmpty: Bool { used == 0 }

    @inlinable public subscript(index: Int) -> Element {
        _read { yield slots[slot(index)]! }
        _modify { yield &slots[slot(index)]! }
    }

    @inlinable public mutating func append(_ element: consuming Element) {
        if used == slots.count { resize() }
        slots[slot(used)] = consume element
        used += 1
    }

    @inlinable public mutating func prepend(_ element: Element) {
        if used == slots.count { resize() }
        head = slot(slots.count - 1)
        slots[head] = element
        used += 1
    }

    @inlinable public mutating func popFirst() -> Element? {
        guard used > 0 else { return nil }
        defer {
            head = slot(1)
            used -= 1
            if slots.count > 2 * used + 2 { resize() }
        }
        return slots[head].take()
    }

    @inlinable public mutating func popLast() -> Element? {
        guard used > 0 else { return nil }
        used -= 1
        return slots[slot(used)].take()
    }

    @inlinable func slot(_ index: Int) -> Int {
        head + index < slots.count ? head + index : head + index - slots.count
    }

    @inlinable @inline(never) mutating func resize() {
        var fitted = ContiguousArray<Element?>(repeating: nil, count: used + used / 4 + 1)
        for index in 0..<used { fitted[index] = slots[slot(index)].take() }
        slots = fitted
        head = 0
    }
}
