import Dispatch
import Flow

/// Sends files to the disk, one list after another.
///
/// The system reports a failed sync only once, and a later sync of the same file may succeed although the data is gone.
/// So after a failure, every later list fails in the same way.
package final class Syncer<Label: Sendable>: @unchecked Sendable {
    package typealias File = (label: Label, descriptor: Descriptor)

    package struct Fault: Error {
        package let label: Label
        package let error: SystemError
    }

    private let queue = DispatchQueue(label: "pace.syncing")
    /// Is used only on `queue`.
    private var fault: Fault?

    package init() {}

    /// Blocks until these files, and those of any earlier list, are on the disk.
    package func sync(_ files: [File]) throws(Fault) {
        if let fault = queue.sync(execute: { work(on: files) }) { throw fault }
    }

    /// Returns at once, and calls `reply` on the scheduler's queue.
    package func sync(_ files: [File], on scheduler: any Scheduler, then reply: @escaping (Fault?) -> Void) {
        nonisolated(unsafe) let reply = reply
        queue.async {
            let fault = self.work(on: files)
            scheduler.perform { reply(fault) }
        }
    }

    private func work(on files: [File]) -> Fault? {
        for file in files where fault == nil {
            do {
                try file.descriptor.synchronize()
                try file.descriptor.checkClosing()
            } catch { fault = Fault(label: file.label, error: error) }
        }
        return fault
    }
}
