import Flow
import Messages
import Platform

extension InputSettings {
    /// - Parameter clock: The clock by which records arrive. It is that of the event loop, except in a dry run.
    package func makeSource(into feed: Feed, clock: any Scheduler, on loop: EventLoop, console: any Messenger)
        -> any InputSource
    {
        let intake = Intake(self, into: feed, clock: clock, on: loop, console: console)
        return follows ? FollowedSource(intake) : SequentialSource(intake)
    }
}
