/// A callback that receives one result. The holder gives the result on the scheduler, either immediately or later.
package final class Promise<Value> {
    private var resolve: ((Value) -> Void)?

    package init(_ resolve: @escaping (Value) -> Void) {
        self.resolve = resolve
    }

    /// Passes `value` to the callback. Every call after the first does nothing.
    package func keep(_ value: Value) {
        resolve.take()?(value)
    }
}
