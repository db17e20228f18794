/// A word to be given once, at once or later, on the scheduler.
package final class Promise<Value> {
    private var resolve: ((Value) -> Void)?

    package init(_ resolve: @escaping (Value) -> Void) {
        self.resolve = resolve
    }

    /// Only the first call counts.
    package func keep(_ value: Value) {
        resolve.take()?(value)
    }
}
