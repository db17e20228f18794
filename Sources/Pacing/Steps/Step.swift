import Flow
import Records
import Units

/// What the pacer tells its subscriber to do. The rare steps are indirect, so that the common ones are quick to copy.
enum Step {
    case release(Release)
    /// Write a line that tells of drops, and is no record.
    indirect case mark(Release)
    case settle(Settlement)
    case stepBack(StepBack)
    case hint(String)
    case notice(String)
    case read(Demand)
    case stopReading
    case readClock
    /// Tell the user that the timetable releases nothing until this time.
    case tellOfTimeOff(until: Time)
    indirect case ask(StoreQuestion)
    /// Tell the processes that share the name to start nothing for this long, of one key or at all.
    case shareHold(Time, key: [UInt8]?)
    /// Tell an output that is available only on request that a record is due.
    case prepareOutput
    /// Have the output give up what is under way.
    indirect case abort(Ending)
    case wait(WakeUpPlan)
    indirect case finish(Ending)
}

/// Describes a replayed record whose time is earlier than the time of a record before it.
struct StepBack {
    let position: Int
    let size: Time
    /// Whether the record is the first one with a time in an input file other than the first.
    let opensFile: Bool
}
