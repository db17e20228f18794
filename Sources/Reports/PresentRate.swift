import Messages
import Pacing
import Timing
import Units

/// The rate that a moving pace allows at one moment.
struct PresentRate {
    let perSecond: Double
    private let measure: Cost.Measure

    /// Returns `nil` if the pace does not move, or has no bound at present.
    init?(of pacer: borrowing Pacer, plan: Plan, at now: Time) {
        guard plan.showsPresentRate, let rate = pacer.presentRate(at: now) else { return nil }
        perSecond = rate.perSecond
        measure = rate.measure
    }

    var text: String {
        switch measure {
        case .records: perSecond.roughRate
        case .bytes: perSecond.roughSize + "/s"
        case .units: perSecond.rough + "units/s"
        }
    }
}
