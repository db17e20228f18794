import Messages
import Pacing
import Timing
import Units

/// The rate that the pace allows at one moment.
package struct PresentRate {
    package let perSecond: Double
    private let measure: Cost.Measure

    /// Returns `nil` if the pace has no bound at present.
    package init?(of pacer: borrowing Pacer, at now: Time) {
        guard let rate = pacer.presentRate(at: now) else { return nil }
        (perSecond, measure) = rate
    }

    /// The rate for reports that show only a pace that moves. It is 0 during a pause.
    init?(ofMoving pacer: borrowing Pacer, plan: Plan, at now: Time) {
        guard plan.showsPresentRate else { return nil }
        let rate = pacer.status.isPaused ? (0, plan.rules.pace?.quota.measure ?? .records) : pacer.presentRate(at: now)
        guard let rate else { return nil }
        (perSecond, measure) = rate
    }

    package var text: String {
        switch measure {
        case .records: perSecond.roughRate
        case .bytes: perSecond.roughSize + "/s"
        case .units: perSecond.rough + "units/s"
        }
    }
}
