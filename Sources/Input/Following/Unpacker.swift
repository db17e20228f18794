import Platform
import Rotation

/// Unpacks compressed rotations beside the run, one at a time.
final class Unpacker {
    private let directories: [String]
    private let loop: EventLoop
    private let onOutcome: (Unpacking, Unpacking.Outcome) -> Void
    private var waiting: ArraySlice<Unpacking> = []
    private var process: UnpackingProcess?

    /// - Parameter directory: Where the content is to be stored, if a file can be created there.
    init(preferring directory: String?, on loop: EventLoop, onOutcome: @escaping (Unpacking, Unpacking.Outcome) -> Void)
    {
        directories = [directory, ThisProcess.temporaryDirectory].compactMap { $0 }
        self.loop = loop
        self.onOutcome = onOutcome
    }

    /// If the work cannot be started, its outcome is told before this returns.
    func unpack(_ request: Unpacking) {
        waiting.append(request)
        startNext()
    }

    private func startNext() {
        while process == nil, let request = waiting.popFirst() {
            do {
                process = try UnpackingProcess(request, storingIn: directories, on: loop) { [unowned self] outcome in
                    process = nil
                    startNext()
                    onOutcome(request, outcome)
                }
            } catch {
                onOutcome(request, .failed(reason: error.message))
            }
        }
    }
}
