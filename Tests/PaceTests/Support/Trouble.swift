import Testing

@testable import Pacing

/// What can get in the way of a run. A signal comes at 8.5 s, and the other troubles last from 2.5 s to 6.5 s.
enum Trouble: CaseIterable {
    case none, stall, stop, pause, signal

    func schedule(on rig: Rig) {
        let (begin, end) = (ms(2500), ms(6500))
        switch self {
        case .none: break
        case .stall:
            rig.scheduler.at(begin) { rig.output.room = 0 }
            rig.scheduler.at(end) { rig.output.room = .max }
        case .stop: rig.scheduler.at(begin) { rig.scheduler.freeze(until: end) }
        case .pause:
            rig.scheduler.at(begin) { rig.steer(.pause) }
            rig.scheduler.at(end) { rig.steer(.resume) }
        case .signal: rig.scheduler.at(ms(8500), rig.interrupt)
        }
    }
}
