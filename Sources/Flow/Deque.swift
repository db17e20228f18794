/// A ring of elements that is cheap to change at both ends.
package struct Deque<Element> {
    private var slots: [Element?] = []
    private var head = 0
    package private(set) var count = 0

    package init() {}

    package var isEmpty: Bool { count == 0 }

    package subscript(index: Int) -> Element {
        get { slots[slot(index)]! }
        _modify { yield &slots[slot(index)]! }
    }

    package mutating func append(_ element: Element) {
        if count == slots.count { grow() }
        slots[slot(count)] = element
        count += 1
    }

    package mutating func popFirst() -> Element? {
        guard count > 0 else { return nil }
        defer { (head, count) = (slot(1), count - 1) }
        return slots[head].take()
    }

    package mutating func popLast() -> Element? {
        guard count > 0 else { return nil }
        count -= 1
        return slots[slot(count)].take()
    }

    private func slot(_ index: Int) -> Int {
        (head + index) & (slots.count - 1)
    }

    private mutating func grow() {
        var larger = [Element?](repeating: nil, count: max(2 * count, 1))
        for index in 0..<count { larger[index] = slots[slot(index)] }
        (slots, head) = (larger, 0)
    }
}
