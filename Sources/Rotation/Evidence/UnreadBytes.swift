/// Measures how far a job is behind the files that it follows, without unpacking or changing anything.
package enum UnreadBytes {
    /// The bytes that no run has read yet, or `nil` if the job follows no file. Of a compressed rotation, only the bytes
    /// count that a run has seen in its plain form.
    package static func count(after bookmarks: [String: Bookmark], on disk: any Disk) -> Int? {
        let survey = Survey(of: disk, ownFiles: OwnFiles.Paths())
        let contents = Contents(on: disk, isText: true)
        let counts = bookmarks.filter { $0.key != "-" }.map { name, bookmark in
            var subject = Search.Subject(bookmark: bookmark)
            subject.current = survey.file(at: name).flatMap { try? GrowingFile(contents.raw($0), isText: true) }
            subject.arrivals = [subject.current].compactMap { $0 }
            let files = Neighbourhood(of: name, patterns: bookmark.patterns, in: survey)
            // A file that has a name of its own in the job is counted under that name.
            let others = Search.Others(remembers: { bookmarks[$0.path] != nil })
            let search = refusingToUnpack(contents) {
                Search(for: subject, in: files, contents: contents, among: others)
            }
            let plain = (search.queue + search.reopened).filter { $0.form == .plain }
            let missing = bookmark.marks.filter { mark in
                mark.knowsContent && !plain.contains { (try? $0.content.bears(mark)) == true }
            }
            return plain.reduce(0) { $0 + $1.size - $1.offset } + missing.reduce(0) { $0 + max($1.size - $1.offset, 0) }
        }
        return counts.isEmpty ? nil : counts.reduce(0, +)
    }

    private static func refusingToUnpack(_ contents: Contents, in work: () -> Search) -> Search {
        while true {
            let search = work()
            guard contents.isWaiting else { return search }
            for request in contents.takeRequests() {
                contents.enter(.failed(reason: "it is not unpacked"), of: request)
            }
        }
    }
}
