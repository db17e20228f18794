import Messages

/// Why lines of a followed name may be lost. The run goes on, and its exit status shows the loss.
enum Loss {
    /// - Parameter fileName: The name of the file, if the user has been told that it cannot be unpacked.
    case gone(fileName: String?)
    case lookalike(path: String)
    case doubtful(path: String)
    case truncated(bytes: Int)
    case missed
    case packed(path: String, reason: String, hasState: Bool)

    static func outlook(forPacked path: String) -> String {
        "the next run will try again, and removing \(path) gives its lines up"
    }

    var description: String {
        switch self {
        case .gone(let file?): "\(file) has been removed, so its lines are given up"
        case .gone: "the file that the last run was reading is gone, so any lines that were added to it are lost"
        case .lookalike(let path):
            "\(path) begins like the missing file, but nothing else shows that it is a rotation, so it is not read"
        case .doubtful(let path):
            "\(path) may be a rotation of this log, but only its name suggests that, so it is not read"
        case .truncated(let count): "the file was truncated; lost at least \(count.counting("unread byte"))"
        case .missed: "a file of this name was removed or replaced before it could be read"
        case .packed(let path, let reason, let hasState):
            "\(path) cannot be unpacked: \(reason); "
                + (hasState ? Self.outlook(forPacked: path) : "its lines are not delivered")
        }
    }
}
