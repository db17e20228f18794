import Dispatch
import Flow

extension Scheduler {
    /// Runs `work`, which may block, on a separate queue. Then calls `reply` with the result on the scheduler's queue.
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
