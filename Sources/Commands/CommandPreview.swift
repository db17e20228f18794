import Flow
import Messages
import Pacing
import Records
import Writing

/// The output of a dry run with -x. It prints each command or request, and counts it as a success at once.
package final class CommandPreview: Output {
    package let limits: OutputLimits
    package let condition = OutputCondition.ready
    package var onChange: () -> Void = {}

    private let template: CommandTemplate
    private let table: Table?
    private let json: JSONFormat?
    private let stamps: StampedFormat?
    private let shell: ShellLine
    private let requests: RequestFormat?
    private let print: ([UInt8]) -> Void
    private let scheduler: any Scheduler
    private var running: [Promise<Outcome>] = []
    private lazy var alarm: any Alarm = scheduler.makeAlarm(.exact, for: self) { $0.finishCommands() }

    /// - Throws: If the command cannot be found, as a real run would.
    package init(
        _ settings: CommandSettings, style: OutputSettings, job: IdempotencyKeys, calendar: any TimeOfDay,
        isForTerminal: Bool, on scheduler: any Scheduler, print: @escaping ([UInt8]) -> Void
    ) throws(Failure) {
        template = settings.template
        limits = template.limits(for: try settings.search.find(), slots: .max)
        table = style.table
        json = style.makeJSON(calendar: calendar)
        stamps = style.makeStamps(calendar: calendar)
        shell = ShellLine(running: template.arguments(for: [])[0], escapesControls: isForTerminal)
        requests = settings.workers.map { RequestFormat(job: job, table: style.table, isBatched: $0.isBatched) }
        self.print = print
        self.scheduler = scheduler
    }

    package func deliver(_ release: Release) -> Receipt {
        print(requests.map { line(for: release, request: $0.line(for: release)) } ?? commandLine(for: release))
        let promise = Promise<Outcome>()
        running.append(promise)
        alarm.set(for: scheduler.now)
        return .pending(promise)
    }

    package func abort(for ending: Ending) {}

    private func line(for release: Release, request: [UInt8]) -> [UInt8] {
        var line: [UInt8] = []
        guard let json else {
            stamps?.appendStamps(arrival: release.parcels[0].arrival, release: release.start, to: &line)
            return line + request
        }
        var members = JSONObject()
        members.add("request", literal: Array(request.dropLast()))
        append(release, adding: members, as: json, to: &line)
        return line
    }

    private func commandLine(for release: Release) -> [UInt8] {
        let arguments = template.arguments(for: release.parcels)
        var input: [UInt8]?
        if !template.hasPlaceholder {
            input = table?.header?.bytes ?? []
            for parcel in release.parcels.dropLast().map({ $0.closed() }) + release.parcels.suffix(1) {
                input? += parcel.bytes
            }
        }
        var line: [UInt8] = []
        line.reserveCapacity(128)
        if let json {
            var members = JSONObject()
            members.add("command", texts: arguments)
            input?.withUnsafeBytes { members.add("input", text: $0) }
            append(release, adding: members, as: json, to: &line)
        } else {
            stamps?.appendStamps(arrival: release.parcels[0].arrival, release: release.start, to: &line)
            shell.append(arguments: arguments, input: input, to: &line)
        }
        return line
    }

    /// A command ends in a step of its own although it takes no time, because the pacer takes in further records while
    /// a real command runs.
    private func finishCommands() {
        for promise in exchange(&running, with: []) { promise.keep(.attempted(.succeeded, wait: nil)) }
    }

    /// Appends the object of the first record, with members for the command or the request.
    private func append(_ release: Release, adding members: JSONObject, as json: JSONFormat, to line: inout [UInt8]) {
        var members = members
        if release.parcels.recordCount > 1 { members.add("records", release.parcels.recordCount) }
        var records = release.parcels[0]
        guard let first = records.removeFirst(records: 1) else { return }
        json.append(first, releasedAt: release.start, notes: release.notes, adding: members, to: &line) { _ in }
    }
}
