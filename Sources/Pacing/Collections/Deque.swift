/// A ring of elements that is cheap to change at both ends. It keeps little spare room, because each key has its own
/// deque.
public struct Deque<Element> {
    private var slots: ContiguousArray<Element?> = []
    private var head = 0
    public private(set) var count = 0

    public init() {}

    public var isEmpty: Bool { count == 0 }

    public subscript(index: Int) -> Element {
        get { slots[slot(index)]! }
        _modify { yield &slots[slot(index)]! }
    }

    public mutating func append(_ element: Element) {
        if count == slots.count { resize() }
        slots[slot(count)] = element
        count += 1
    }

    public mutating func prepend(_ element: Element) {
        if count == slots.count { resize() }
        head = slot(slots.count - 1)
        slots[head] = element
        count += 1
    }

    public mutating func popFirst() -> Element? {
        guard count > 0 else { return nil }
        let element = slots[head].take()
        head = slot(1)
        count -= 1
        if slots.count > 2 * count + 2 { resize() }
        return element
    }

    public mutating func popLast() -> Element? {
        guard count > 0 else { return nil }
        count -= 1
        return slots[slot(count)].take()
    }

    private func slot(_ index: Int) -> Int {
        head + index < slots.count ? head + index : head + index - slots.count
    }

    private mutating func resize() {
        var fitted = ContiguousArray<Element?>(repeating: nil, count: count + count / 4 + 1)
        for index in 0..<count { fitted[index] = slots[slot(index)].take() }
        slots = fitted
        head = 0
    }
}
