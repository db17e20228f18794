/// One result that comes later. Whoever has made the promise keeps it on the scheduler, after handing it over.
package final class Promise<Value> {
    private var action: ((Value) -> Void)?

    package init() {}

    package func whenKept(_ action: @escaping (Value) -> Void) {
        self.action = action
    }

    /// Every call after the first does nothing.
    package func keep(_ value: Value) {
        action.take()?(value)
    }
}
