import Messages
import Resuming

/// Tells of the lines of one followed name that may be lost. The run goes on, and its exit status shows the loss.
struct LossReport {
    let name: String
    /// Whether a later run can go on from a state.
    let hasState: Bool
    let console: any Messenger

    func tell(of gap: Resumption.Gap) {
        if let file = gap.spot.fileName { return tell("\(file) has been removed, so its lines are given up") }
        tell("the file that the last run was reading is gone, so any lines that were added to it are lost")
        guard let lookalike = gap.lookalike else { return }
        tell(
            "\(lookalike.path) begins like the missing file, but is older than the last run and not named like a "
                + "rotated log, so it is not read")
    }

    func tellOfUnproven(_ files: [Sibling]) {
        for file in files {
            tell("\(file.path) may be a rotated copy of this log, but only its name suggests that, so it is not read")
        }
    }

    func tellOfTruncation(losing count: Int) {
        if count > 0 { tell("the file was truncated; lost at least \(count.counting("unread byte"))") }
    }

    func tellOfMissedFile() {
        tell("a file of this name was removed or replaced before it could be read")
    }

    func tellOfPacked(_ path: String, because reason: String) {
        let outlook = hasState ? Self.outlook(forPacked: path) : "its lines are not delivered"
        tell("\(path) cannot be unpacked: \(reason); \(outlook)")
    }

    static func outlook(forPacked path: String) -> String {
        "the next run will try again, and removing \(path) gives its lines up"
    }

    private func tell(_ description: String) {
        console.report(Failure("\(name): \(description)"))
    }
}
