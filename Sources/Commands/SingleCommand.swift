import Messages
import Platform
import Sharing

/// The command of `pace wait` and `pace try`. It runs once, with this process's own standard streams and in its process
/// group, so the command can use the terminal.
package struct SingleCommand {
    private let words: [String]
    private let search: ProgramSearch
    private let program: Program

    /// Finds the program, so that no turn is taken for a command that cannot run.
    package init(words: [String]) throws(Failure) {
        self.words = words
        search = ProgramSearch(name: words[0], environment: ShareSettings.scrubbedEnvironment)
        program = try search.find()
    }

    /// - Parameter observer: Is told what becomes of the command.
    package func start(in slot: SharedSlot?, on loop: EventLoop, observer: @escaping (Children.Event) -> Void)
        throws(Failure) -> Children.Child
    {
        do {
            return try loop.children.start(
                program, arguments: words.map(\.systemBytes),
                variables: slot.map { ["PACE_SLOT": Array("\($0.number)".utf8)] } ?? [:], descriptors: [],
                lock: slot?.lock,
                inOwnGroup: false, observer: observer)
        } catch {
            throw search.failure(toStart: program, because: error)
        }
    }
}
