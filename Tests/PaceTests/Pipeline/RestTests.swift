import Messages
import Testing
import Units

@testable import Pacing

/// Under --lockstep the wait of the pace begins when a command has ended.
@Suite struct RestTests {
    @Test(arguments: [
        "2s", "30/m", "2s --workers 1", "2s --share x --store s", "1units/s --cost 2", "2s --ramp 0s=2s -k",
    ])
    func theWaitBeginsWhenTheCommandHasEnded(options: String) throws {
        let rig = try Rig("-p \(options) --lockstep -x 3").play("a\nb\nc\n")
        #expect(rig.milliseconds == [0, 5000, 10000])
    }

    @Test func aLateTimerShortensNoRest() throws {
        let rig = try Rig("-p 10/s --lockstep -x 1")
        rig.scheduler.lateness = { ms(5) }
        #expect(rig.play("a\nb\nc\n").milliseconds == [0, 1105, 2210])
    }

    @Test func eachKeyRestsByItself() throws {
        try expect(
            "2s --lockstep --key . -j 4 -x 3",
            input: "(aab)-b|",
            output: "(ab)----(ab)--|")
    }

    @Test func aRetryWaitsForTheLongerOfItsDelayAndTheRest() throws {
        let rig = try Rig("-p 3s --lockstep --retry 3 -x 1 a").play("a\nb\n")
        #expect((rig.released, rig.milliseconds) == ("a a a a b", [0, 4000, 8000, 13000, 17000]))
    }

    @Test func theLimitsCountFromTheStart() throws {
        let rig = try Rig("-p 1s --limit 2/10s --lockstep -x 2").play("a\nb\nc\n")
        #expect(rig.milliseconds == [0, 3000, 10000])
    }

    @Test func ticksPollWithAFixedDelay() throws {
        let rig = try Rig("-p 1s --tick -n 3 --lockstep -x 2")
        rig.scheduler.run()
        #expect(rig.milliseconds == [0, 3000, 6000])
    }

    @Test(arguments: ["-j 2", "--workers 2", "--key . --jobs-per-key 2"]) func severalCommandsOfOneKeyAreRefused(
        options: String
    ) {
        let failure = #expect(throws: Failure.self) { try invocation("1s --lockstep \(options) -x true") }
        #expect(failure?.message.hasPrefix("--lockstep runs one command at a time") == true)
    }

    @Test(arguments: ["--sleep", "--delay"]) func theErrorForASleepMentionsItBesideACommand(option: String) {
        let messages = ["-x true", ""].map { command in
            #expect(throws: Failure.self) { try invocation("\(option) 1s \(command)") }?.message ?? ""
        }
        #expect(messages.map { $0.contains("--lockstep") } == [true, false])
    }
}
