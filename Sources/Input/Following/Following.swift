import Flow
import Messages
import Platform
import Resuming

/// What the followed names of one run share, and the way in which new names join them.
final class Following {
    let settings: InputSettings
    let state: JobState?
    let loop: EventLoop
    let console: any Messenger
    let claims = Claims()
    let finder: RotationFinder
    let roster: Roster
    private(set) lazy var news = FileNews(on: loop) { [console] in
        console.notice("files changed faster than the system could report; checking every followed file again")
    }

    /// About how many descriptors a run needs besides those of the followed files.
    private static let otherDescriptors = 16
    private var searches: [PatternSearch] = []
    /// The matches that have lost their names and are still followed. A file that has been moved away is given up once
    /// nobody writes to it, which no notification tells.
    private var departed: [String] = []
    private var lastError: SystemError?

    init(_ settings: InputSettings, state: JobState?, on loop: EventLoop, console: any Messenger) {
        self.settings = settings
        self.state = state
        self.loop = loop
        self.console = console
        let unpacker = Unpacker(preferring: state?.spool.directory, on: loop)
        finder = RotationFinder(unpacker: unpacker, claims: claims, isText: settings.isText)
        roster = Roster(settings, state: state, claims: claims)
    }

    /// Whether files that are not there yet may come to be followed.
    var awaitsMatches: Bool { !searches.isEmpty && !settings.isOnce }

    /// Returns the names to begin with.
    /// - Parameter onMatches: Is given the names that turn up later.
    func begin(onMatches: @escaping ([Assignment]) -> Void) throws(Failure) -> [Assignment] {
        var found: [Assignment] = []
        for operand in settings.operands {
            guard let pattern = FilePattern(operand) else {
                found.append(Assignment(operand: operand, series: Roster.series(of: operand)))
                continue
            }
            let search = PatternSearch(
                pattern, ownFiles: OwnFiles(settings.ownFiles), news: settings.isOnce ? nil : news, on: loop
            ) { [unowned self] in onMatches(searchAgain()) }
            searches.append(search)
            found += try firstMatches(of: search)
        }
        if !searches.isEmpty, case let count = found.count(where: { !roster.isCompressed($0.operand) }),
            count + Self.otherDescriptors > DescriptorLimit.highest
        {
            throw Failure(
                "\(count.counting("file")) are to be followed, but only \(DescriptorLimit.highest) may be open at "
                    + "once; raise ulimit -n to \(count + 100)")
        }
        let list = roster.begin(with: found, patterns: searches.map(\.pattern), directories: finder.directories)
        if list.isEmpty, searches.isEmpty, state?.earlier.times == nil, let archive = found.first?.operand {
            throw Failure("\(archive) is compressed, and so is not followed; to pace its lines, unpack it into a pipe")
        }
        return list
    }

    /// Takes leave of a name whose files are gone.
    func retire(_ operand: String) {
        state?.forgetBookmark(of: Bookmark.storedName(of: operand))
        roster.remove(operand)
        claims.remove(operand)
        for search in searches { search.forget(operand) }
    }

    private func firstMatches(of search: PatternSearch) throws(Failure) -> [Assignment] {
        let operand = search.pattern.operand
        let isFirstRun = state?.earlier.times == nil
        do {
            let matches = try search.search().new
            if matches.isEmpty, isFirstRun || !settings.isOnce {
                console.notice("no file matches \(operand)" + (settings.isOnce ? "" : " yet; waiting for one"))
            }
            return matches
        } catch {
            guard error == .notFound, !settings.isOnce || !isFirstRun else {
                throw Failure("\(operand): its directory cannot be listed: \(error)")
            }
            let outlook = settings.isOnce ? "a later run will go on from the same place" : "waiting for it"
            console.warn("\(operand): its directory is missing; \(outlook)")
            return []
        }
    }

    private func searchAgain() -> [Assignment] {
        var found: [Assignment] = []
        for search in searches {
            do {
                let (new, gone) = try search.search()
                found += new
                departed += gone
            } catch {
                guard error != .notFound, exchange(&lastError, with: error) != error else { continue }
                console.report(Failure("\(search.pattern.operand): its directory cannot be listed: \(error)"))
            }
        }
        departed = departed.filter { claims.follower(of: $0) != nil && FileSystem.isCertainlyGone($0) }
        for operand in departed { claims.follower(of: operand)?.handleChange() }
        return found.isEmpty ? [] : roster.add(found)
    }
}
