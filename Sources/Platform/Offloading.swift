import Dispatch
import Flow

extension Scheduler {
    /// Runs a call that blocks on a queue of its own, and answers here.
    package func offload<Value: Sendable>(
        _ work: @escaping @Sendable () -> Value, then reply: @escaping (Value) -> Void
    ) {
        nonisolated(unsafe) let reply = reply
        DispatchQueue(label: "pace.blocking").async {
            let value = work()
            self.perform { reply(value) }
        }
    }
}
