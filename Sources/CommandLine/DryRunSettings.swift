import Input
import Messages
import Pacing
import Records
import Timing

/// The settings of a stream, changed so that a dry run needs nothing from outside and comes to an end.
package struct DryRunSettings {
    private static let turnsOfEndlessTicks = 100

    package var stream: StreamSettings
    /// What the dry run takes for granted, as sentences for the user.
    package private(set) var assumptions: [String] = []

    package var plan: Plan { stream.plan }

    /// - Parameter hasOwnStamps: Whether the user has said which stamps to write, if any.
    init(_ settings: StreamSettings, hasOwnStamps: Bool) {
        stream = settings
        if !hasOwnStamps { stream.output.stamp = .elapsed }
        stream.plan.isDryRun = true
        stream.input.tellsWhenFinite = plan.mayBePostponed
        stream.input.tellsOfFiles = plan.replay != nil
        if stream.command != nil { assumptions.append("this assumes that every command succeeds at once") }
        if let name = stream.plan.sharedName.take() {
            stream.plan.forecastName = name
            assumptions.append(
                "this assumes that the shared name \(name.quoted) is unused; the store was not contacted")
        }
        if plan.rules.jitter != nil { assumptions.append("jitter is random, so a real run will have other times") }
        if stream.input.follows, !stream.input.isOnce {
            stream.input.isOnce = true
            assumptions.append("this covers only what the followed files contain now")
        }
        if stream.input.isTicking, plan.count == nil, plan.rules.ramp?.running(true, from: .zero).end == nil {
            stream.plan.count = Self.turnsOfEndlessTicks
            assumptions.append("--tick never ends, so this shows only its first \(Self.turnsOfEndlessTicks) turns")
        }
    }
}
