/// The long name of each option. The checks name options by these cases, so a mistyped name does not compile.
enum OptionName: String, CaseIterable, CustomStringConvertible {
    case interval, rate, burst, limit, ramp, at, jitter, count, batch, linger, drop, pass, buffer, overflow
    case rateLimit = "rate-limit"
    case batchBytes = "batch-bytes"
    case batchWait = "batch-wait"
    case markDrops = "mark-drops"
    case bufferBytes = "buffer-bytes"
    case maxAge = "max-age"
    case waitAtMost = "wait-at-most"

    case plain, timestamp, json, lockstep, exec, replace, jobs, workers, halt, retry, backoff, adapt, timeout, grace,
        tag,
        output, share, store, cost, verbose, undelivered, stats, progress, interactive, control, quiet
    case timestampAt = "timestamp-at"
    case jobsPerKey = "jobs-per-key"
    case sharedJobs = "shared-jobs"
    case haltAfter = "halt-after"
    case retryDelay = "retry-delay"
    case retryOn = "retry-on"
    case backoffOn = "backoff-on"
    case keepOrder = "keep-order"
    case dryRun = "dry-run"
    case statsFile = "stats-file"

    case key, fields, debounce, unique, replay, speed, follow, once, state, id, tick, csv, null, delimiter
    case keyField = "key-field"
    case keyLimit = "key-limit"
    case costField = "cost-field"
    case fieldSeparator = "field-separator"
    case maxWait = "max-wait"
    case maxGap = "max-gap"
    case timeField = "time-field"
    case timeFormat = "time-format"
    case cutTime = "cut-time"
    case fromEnd = "from-end"
    case recordSize = "record-size"
    case recordStart = "record-start"
    case recordTimeout = "record-timeout"
    case maxRecord = "max-record"

    case help, completions, version
    case helpAll = "help-all"

    /// The name as it is typed, without the dashes.
    var description: String { rawValue }
}
