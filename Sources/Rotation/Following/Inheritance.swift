import Messages

/// Lets a name without a bookmark take over the bookmark of another path, if that path led to the same file.
///
/// A bookmark is stored under an absolute path, so that a run from another directory does not mistake one file for
/// another. But a job may be moved along with its files, or reach them through a link.
struct Inheritance {
    private let bookmarks: [String: Bookmark]
    private let survey: Survey
    private let contents: Contents
    /// The stored names that this run does not follow, by their last components.
    private var unclaimed: [String: [String]]

    init(
        of bookmarks: [String: Bookmark], besides followed: some Sequence<String>, in survey: Survey, contents: Contents
    ) {
        (self.bookmarks, self.survey, self.contents) = (bookmarks, survey, contents)
        unclaimed = Dictionary(grouping: Set(bookmarks.keys).subtracting(followed).sorted(), by: Path.lastName)
    }

    /// - Returns: The stored name whose bookmark the operand goes on from, and whether that name keeps the bookmark too.
    ///   It does if it still leads to another file, of which the operand is then a copy.
    mutating func claim(for operand: String) -> (name: String, isCopied: Bool)? {
        let lastName = Path.lastName(of: operand)
        guard let namesakes = unclaimed[lastName], let name = earlierName(of: operand, among: namesakes) else {
            return nil
        }
        unclaimed[lastName]?.removeAll { $0 == name }
        return (name, identity(of: name).map { $0 != identity(of: operand) } == true)
    }

    private func identity(of path: String) -> FileID? { try? survey.facts(of: path).get().id }

    private func earlierName(of operand: String, among namesakes: [String]) -> String? {
        let current = survey.file(at: operand)
        let directory = identity(of: Path.parent(of: operand))
        // Version 1 of the state format holds relative names, which resolve against this run's working directory. Such
        // a name counts only if the file exists here.
        let neighbour = namesakes.first {
            identity(of: Path.parent(of: $0)) == directory && (Path.isAbsolute($0) || current != nil)
        }
        let movedWithTheJob = namesakes.first {
            $0.hasSuffix("/" + operand) && current != nil && identity(of: Path.parent(of: $0)) == nil
        }
        if let name = neighbour ?? movedWithTheJob { return name }
        let rotations = Neighbourhood(of: operand, patterns: [], in: survey).named.map(\.facts)
        for file in [current].compactMap({ $0 }) + rotations where !file.isNamedAsArchive {
            guard let content = try? contents.raw(file) else { continue }
            let bearer = namesakes.first { name in
                bookmarks[name]?.marks.contains { $0.knowsContent && (try? content.bears($0)) == true } == true
            }
            if let bearer { return bearer }
        }
        return nil
    }
}
