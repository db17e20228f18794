/// The files that have taken a followed name, from the moment at which they are opened until they are adopted.
struct NameBearers {
    private let operand: String
    private let isText: Bool
    /// The files in the order in which they had the name. One that is not to be read as things stand stays here for as
    /// long as it has the name.
    var arrivals: [GrowingFile] = []
    /// How many files took the name and lost it again before they could be opened.
    var missed = 0
    /// Whether the name leads to something that cannot be followed as a file.
    private(set) var isReplaced = false
    /// Why the file that has the name could not be opened at the last try.
    private(set) var error: DiskError?

    init(of operand: String, isText: Bool) {
        self.operand = operand
        self.isText = isText
    }

    /// Opens the files that have taken the name, and returns whether there was anything new.
    /// - Parameter isHeld: Whether a file is being read under the name already.
    mutating func look(on disk: any Disk, evenWithoutNews: Bool, isHeld: (FileID) -> Bool) -> Bool {
        let before = (arrivals.count, missed, isReplaced, error)
        if evenWithoutNews { error = nil }
        for bearer in disk.bearers(of: operand, evenWithoutNews: evenWithoutNews) {
            switch bearer {
            case .file(let file):
                (error, isReplaced) = (nil, disk.standardOutputs.first == file.facts.id)
                guard !isReplaced, !isHeld(file.facts.id), !arrivals.contains(where: { $0.id == file.facts.id }) else {
                    continue
                }
                do { arrivals.append(try GrowingFile(file, isText: isText)) } catch { self.error = error }
            case .missed: missed += 1
            case .notRegular: isReplaced = true
            case .unreadable(let error): self.error = error
            }
        }
        return refresh() || before != (arrivals.count, missed, isReplaced, error)
    }

    /// Takes in how the files have changed since they were opened, and returns whether one has begun anew.
    @discardableResult
    mutating func refresh() -> Bool {
        let restartCount = arrivals.count { (try? $0.check()) == true }
        arrivals = arrivals.map { $0.restarted ?? $0 }
        return restartCount > 0
    }
}
