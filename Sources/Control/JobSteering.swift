import CommandLine
import Messages
import Platform
import Resuming
import Units

/// Reaches the run of a job through the hidden socket beside its state.
package struct JobSteering {
    /// How long a run may take to tell its figures, and to make its socket once it holds the lock.
    private static let patience = Time.seconds(1)

    private let statePath: String
    private let client: ControlClient

    package init(ofState path: String) {
        statePath = path
        client = ControlClient(path: HiddenFiles(ofState: path).socketPath)
    }

    /// It is `nil` if no run answers in time.
    package var figures: RunFigures? {
        guard let socket = try? Socket.connect(to: client.path) else { return nil }
        return (try? client.send([ControlCommand.nameOfFigures], through: socket, within: Self.patience))
            .flatMap(RunFigures.init(parsing:))
    }

    /// Returns the run's answer, or `nil` if no run is under way.
    package func send(_ words: [String]) throws(Failure) -> String? {
        let deadline = MachineClocks.now().uptime + Self.patience
        while try JobInspection.isRunning(at: statePath) {
            let socket: Descriptor
            do {
                socket = try Socket.connect(to: client.path)
            } catch {
                guard MachineClocks.now().uptime < deadline else { throw failure(toConnect: error) }
                ThisProcess.sleep(for: .milliseconds(20))
                continue
            }
            return try client.send(words, through: socket)
        }
        return nil
    }

    private func failure(toConnect error: SystemError) -> Failure {
        let causes =
            [.notFound, .connectionRefused].contains(error)
            ? "; the run could not make a socket there, is still checking its input, or is on another machine" : ""
        return Failure(
            "\(statePath): the job is running, but cannot be steered, because of \(client.path): \(error)\(causes)")
    }
}
