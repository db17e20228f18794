import Commands
import Messages
import Pacing
import Timing
import Units

/// Advice for command lines that run, but probably do not do what their author meant. Only a terminal shows a hint.
struct Hints {
    private let arguments: Arguments
    private var plan: Plan { arguments.plan }

    init(for arguments: Arguments) {
        self.arguments = arguments
    }

    /// The hints that are given at the start of a stream.
    var atStart: [String] {
        [
            noticeAtStart == nil ? hintAtBareNumber : nil, hintAtStamps, hintAtJitter, hintAtBurst, hintAtOff,
            hintAtNoRoom,
            hintAtFields,
        ].compactMap { $0 } + (CommandHints(for: arguments)?.all ?? [])
    }

    /// A script gets this advice too, because its commands would otherwise run far more slowly than meant.
    var noticeAtStart: String? {
        guard arguments.has(.exec), let count = arguments.numberAfterProgress, arguments.paceWord == count else {
            return nil
        }
        return "\(count) is taken as a pace of \(count)s; " + Corrections.adviceOnJobs(count)
    }

    /// The hint for the first record that --drop drops, if a limit may have been meant instead of a rate.
    var atDrop: String? {
        guard arguments.has(.drop), !arguments.has(.burst), !plan.hasMovingPace,
            case .rate(let quota) = plan.rules.pace, quota.count > 1,
            quota.measure == .records
        else { return nil }
        let option = plan.hasKeys ? "--key-limit" : "--limit"
        return "a pace of \(quota.spelled) lets one record through every \((quota.period / quota.count).rough); "
            + "to let \(quota.count) through however close together they come, use \(option) \(quota.spelled) --drop"
    }

    /// The hint for the first command that fails under --backoff without having written to descriptor 3.
    var atSilentFailure: String? {
        guard arguments.commandRules.backsOff, !arguments.has(.backoffOn),
            !arguments.commandWords.contains(where: { $0.hasSuffix("/dev/fd/3") })
        else {
            return nil
        }
        return "the command failed without telling pace why, so --backoff cannot notice a refusal; "
            + "pass the response headers on with curl -D /dev/fd/3, or have the command exit 75 when it is refused"
    }

    private var hintAtBareNumber: String? {
        guard let word = arguments.paceWord, word.isBareNumber, plan.rules.pace != .interval(.zero) else { return nil }
        let unit = word == "1" ? "second" : "seconds"
        return "a pace of \(word) means \(word) \(unit) between records; for a rate, write \(word)/s"
    }

    private var hintAtStamps: String? {
        guard arguments.input.isStamped, arguments.input.isPacedByBytes, !arguments.has(.timestamp),
            !arguments.has(.timestampAt)
        else { return nil }
        return "each line gets a timestamp, even with a rate in bytes; for an exact copy, use -L"
    }

    private var hintAtFields: String? {
        guard arguments.has(.fields), !arguments.has(.exec) else { return nil }
        return "--fields has no effect without -x, because a field always loses its quotes"
    }

    private var hintAtJitter: String? {
        guard arguments.has(.jitter), plan.rules.pace == nil, let limit = plan.quotas.first else { return nil }
        return "--jitter has no effect on records that a limit lets through at once; "
            + "to spread the records out, give a pace, such as \(limit.spelled)"
    }

    private var hintAtOff: String? {
        guard arguments.movingPace.entries.contains(where: { $0.pace == .interval(.zero) }) else { return nil }
        return "an entry of 0 in --at means no limit; to release nothing, write off"
    }

    private var hintAtNoRoom: String? {
        guard plan.capacity.records == 0, let option = [OptionName.batchWait, .debounce].first(where: arguments.has)
        else {
            return nil
        }
        return "--\(option) needs records to wait in the buffer, but -b 0 lets none wait; raise -b, or leave it out"
    }

    private var hintAtBurst: String? {
        guard arguments.has(.burst), plan.rules.pace == .interval(.zero) else { return nil }
        return "--burst has no effect with a pace of 0, which never waits; give a pace, such as 1s"
    }
}

extension String {
    /// Whether this is a number without a unit.
    var isBareNumber: Bool { allSatisfy { $0.isDigit || $0 == "." || $0 == "," } }
}
