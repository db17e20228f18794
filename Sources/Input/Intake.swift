import Flow
import Messages
import Platform
import Records
import Resuming
import Rotation

/// What both sources do with an input: open it, read it, put its records into the feed, and close it at an early end.
final class Intake {
    let feed: Feed
    let settings: InputSettings
    let console: any Messenger
    let loop: EventLoop
    let clock: any Scheduler
    /// Is called when `wantsMore` may have changed.
    var onChange: () -> Void = {}
    /// Whether all that is left of the input is known to have an end.
    var isRestFinite: () -> Bool = { false }
    /// Whether the records of the last read from a pipe have to be done or kept before more is read.
    private var awaitsKeeping = false
    /// Whether the subscriber still waits to be told that the rest of the input is finite.
    private var watchesForEnd: Bool

    init(_ settings: InputSettings, into feed: Feed, clock: any Scheduler, on loop: EventLoop, console: any Messenger) {
        (self.settings, self.feed, self.clock, self.loop, self.console) = (settings, feed, clock, loop, console)
        watchesForEnd = settings.tellsWhenFinite
        feed.onChange = { [unowned self] in onChange() }
    }

    var wantsMore: Bool { feed.wanted != nil && !awaitsKeeping }

    func checkIfFinite() {
        guard watchesForEnd, isRestFinite() else { return }
        watchesForEnd = false
        feed.noteFiniteInput()
    }

    // MARK: Opening

    /// Opens an input that is read once to its end, or reports why the input cannot be opened and returns `nil`.
    /// - Parameter remedy: Returns what the user can do about an input that is left out.
    /// - Throws: Only while another process has a lease on the file.
    func open(_ operand: String, remedy: () -> String? = { nil }, onNews: @escaping (Reader) -> Void)
        throws(SystemError) -> Reader?
    {
        let (status, name) = (try? FileStatus(operand: operand), FileInput.name(of: operand))
        guard status?.isStandardOutput != true else {
            console.report(Failure("\(name) is also the output, so it would never end; write to another file"))
            return nil
        }
        weak var reader: Reader?
        let tell = { if let reader { onNews(reader) } }
        // A pipe that the shell made, as for <(command), has no name by which another writer could come.
        let outlivesWriters =
            settings.follows && !settings.isOnce && status?.kind == .pipe
            && !["/dev/", "/proc/"].contains { operand.hasPrefix($0) && !operand.hasPrefix("/dev/shm/") }
        do {
            let input = try FileInput(
                operand: operand, outlivesWriters ? .readAndWrite : .read, on: loop, onReadable: tell)
            if watchesForEnd { input.watchForEnd(on: loop) { [unowned self] in checkIfFinite() } }
            if settings.isBrisk { input.descriptor.enlargePipe(to: Descriptor.largePipeSize) }
            let made = Reader(input, of: operand, settings: settings, on: clock, console: console, onPause: tell)
            reader = made
            return made
        } catch {
            guard !error.wouldBlock else { throw error }
            let isPattern = error == .notFound && !settings.follows && FilePattern.isWild(operand)
            let advice = isPattern ? "; only -f takes patterns" : Program.advice(onOperand: operand) ?? ""
            console.report(
                Failure("\(name): \(error)\(advice)" + (remedy().map { "; \($0)" } ?? "")))
            return nil
        }
    }

    // MARK: Reading

    /// - Parameter isMoreExpected: Whether records of other inputs may follow. A record should go out together with its
    ///   delimiter, so the delimiter is then added to an input that ends without one.
    func read(_ reader: Reader, upTo size: Int, isMoreExpected: @autoclosure () -> Bool = true) -> [Parcel] {
        var parcels: [Parcel]
        do {
            parcels = try reader.read(upTo: size)
        } catch {
            console.report(error as? Failure ?? Failure("\(reader.input.name): \(error)"))
            parcels = reader.finish()
        }
        let lacksDelimiter = reader.isAtEnd && parcels.last?.isOpenEnded == true
        return lacksDelimiter && isMoreExpected() ? parcels.map { $0.closed() } : parcels
    }

    /// - Parameters:
    ///   - areFitToKeep: Whether a later run may send the records, if they come from a pipe.
    ///   - note: Tells the state where the records of a followed file lie, before any of them can be released.
    func put(_ parcels: [Parcel], from reader: Reader, areFitToKeep: Bool = true, note: ([Parcel]) -> Void = { _ in }) {
        let parcels = feed.number(parcels, arrivedAt: reader.lastRead)
        let pipeLog = reader.input.pipe == nil ? nil : feed.state?.reading
        note(parcels)
        if settings.follows {
            if let first = parcels.first {
                pipeLog?.noteRead(first.position..<feed.nextPosition, nil)
            } else {
                feed.state?.committer.commit()
            }
        }
        feed.publish(parcels) { parcels in
            guard let log = pipeLog, !parcels.isEmpty else { return }
            guard areFitToKeep else { return log.pipeKeeper.leaveOut(parcels[0].position..<feed.nextPosition) }
            awaitsKeeping = settings.keeping == .afterShortWait
            log.keepWhileWaiting(parcels, settings.keeping) { [unowned self] in
                if exchange(&awaitsKeeping, with: false) { onChange() }
            }
        }
    }

    // MARK: An early end

    func close(_ reader: Reader, _ ending: EarlyEnd) {
        if ending.savesEndedPipes { reader.input.takeForFiniteIfEnded() }
        // With --state the next run reads the rest, so nothing is saved. The exception is a followed pipe, which cannot
        // be read a second time.
        if let state = feed.state {
            // What could be neither kept nor saved is better left in the pipe.
            if settings.follows {
                empty(reader, into: state, readsOn: state.committer.failure == nil || ending.file != nil)
            }
        } else if reader.input.isFinite {
            if let file = ending.file, reader.failure?.status != .usage {
                saveRest(of: reader, to: file, wasSignalled: ending.wasSignalled)
            }
        } else if let unfinished = reader.takeUnfinished() {
            put([unfinished], from: reader)
            guard let file = ending.file, unfinished.isOpenEnded || unfinished.delimiter.isEmpty else { return }
            console.warn(
                "\(reader.input.name): the last record in \(file.path) is incomplete, because its end had not been read"
            )
        }
    }

    private func saveRest(of reader: Reader, to file: any RemainderFile, wasSignalled: Bool) {
        do {
            try reader.readRest { parcel, isContinuation in
                guard file.drain(wasSignalled: wasSignalled) else { return false }
                // After a record that is too long, the pieces are no records and have no ids.
                for part in reader.failure == nil ? feed.withoutSkipped(parcel) : [parcel] {
                    file.appendUnread(part, isContinuation: isContinuation)
                }
                return true
            }
        } catch {
            console.report(Failure("\(reader.input.name): \(error)"))
        }
    }

    /// Has the state keep what a pipe holds at this moment.
    private func empty(_ reader: Reader, into state: JobState, readsOn: Bool) {
        guard let pipe = reader.input.pipe else { return }
        if readsOn { PipeDrain(reader: reader, pipe: pipe).drain { put($0, from: reader) } }
        // A record that is too long has stopped the reading, and must not be sent in part.
        let isFitToKeep = reader.failure == nil && readsOn
        guard let unfinished = reader.takeUnfinished() else { return }
        put([unfinished], from: reader, areFitToKeep: isFitToKeep)
        guard isFitToKeep, unfinished.isOpenEnded || unfinished.delimiter.isEmpty else { return }
        console.warn(
            "\(reader.input.name): the last record that is kept beside \(state.path) is incomplete, because its end had not come"
        )
    }
}
