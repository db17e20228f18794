import Flow
import Records
import Timing

/// The buffer that the settings ask for, and those of its parts that others need to reach.
struct WaitingRoom {
    let buffer: Buffer
    /// The rules that are left for the turnstile.
    private(set) var rules: Rules
    private(set) var timed: (any TimedBacklog)?
    /// The backlog, if the pace is each key's own.
    private(set) var keyed: KeyedBacklog?
    private(set) var logTimes: LogTimes?

    init(_ settings: Settings, on scheduler: any Scheduler, console: Console, lose: @escaping ([Run], Loss) -> Void) {
        var backlog: any Backlog = OrderedBacklog(capacity: settings.capacity)
        rules = settings.rules
        if settings.keys.isOn || settings.debounce != nil {
            var ownRules = Rules()
            if settings.keys.isOn, rules.pace != nil {
                ownRules = Rules(pace: rules.pace, burst: rules.burst, jitter: rules.jitter)
                rules = Rules(limits: rules.limits)
            }
            let lanes = KeyedBacklog(
                capacity: settings.capacity, rules: ownRules, seed: settings.seed, debounce: settings.debounce,
                isBatched: settings.batch != nil, key: settings.keys.key)
            backlog = lanes
            timed = lanes
            keyed = settings.keys.isOn ? lanes : nil
        } else if settings.replay.isOn {
            let times = LogTimes(settings.replay, separator: settings.keys.separator, console: console)
            let replay = ReplayBacklog(capacity: settings.capacity, times: times, cutsTime: settings.replay.cutsTime)
            backlog = replay
            timed = replay
            logTimes = times
        }
        var screens: [any Screen] = []
        if settings.command.template?.hasPlaceholder == true { screens.append(BlankScreen()) }
        if settings.dropsDuplicates { screens.append(DuplicateScreen()) }
        // Keys and duplicates are judged one record at a time, unless the point is to see all that has come.
        let gathers =
            settings.batch != nil || settings.debounce != nil || !(settings.keys.isOn || settings.dropsDuplicates)
        buffer = Buffer(
            backlog, screens: screens, maxAge: settings.maxAge, gathers: gathers, on: scheduler, lose: lose)
    }
}
