import Foundation
import Testing

@testable import Pacing

/// Starts a Redis of the test's own on a free port, and gives `put` and `get` for the state of the name `x`.
let redis = """
    serve() { redis-server --bind 127.0.0.1 --port $port --save '' "$@" > redis.log & server=$!; await 'grep -q Ready redis.log || gone $server'; ! gone $server; }
    until port=$((20000 + RANDOM % 10000)); serve; do :; done; disown $server
    export PACE_STORE=redis://localhost:$port; cli() { redis-cli -h 127.0.0.1 -p $port "$@"; }
    put() { cli -x set pace:x > /dev/null; }; get() { cli get pace:x | grep .; }; kind=redis

    """

private let directory = """
    export PACE_STORE=store; put() { mkdir -p store/x; cat > store/x/state; }; get() { cat store/x/state; }; kind=directory

    """

let stores = ["directory"] + (isInstalled("redis-server") ? ["redis"] : [])

func sh(on store: String, _ script: String) async throws -> Outcome {
    try await sh((store == "redis" ? redis : directory) + script)
}

/// One suite for both stores.
@Suite struct StoreTests {
    @Test(needs("redis-server")) func redisIsAmongTheStoresTested() {
        #expect(stores.contains("redis"))
    }

    /// A turn may be used up to 50 ms after it was granted, so n turns span at least n - 1 intervals less that.
    func expectPace(_ lines: [String], interval: Double, sourceLocation: SourceLocation = #_sourceLocation) {
        let times = lines.compactMap { Double($0.prefix { $0 != " " }) }.sorted()
        let slack = times.indices.flatMap { first in
            times[first...].enumerated().map { $1 - times[first] - Double($0) * interval }
        }
        #expect(slack.min() ?? -1 > -0.1, sourceLocation: sourceLocation)
    }

    @Test(arguments: stores) func eightProcessesKeepThePaceTogether(store: String) async throws {
        let run = try await sh(
            on: store, "for n in $(seq 8); do seq -f $n.%g 8 | pace -t epoch 20ms --share x & done; wait")
        #expect(Set(run.lines.map { $0.suffix(3) }).count == 64 && run.err == "")
        expectPace(run.lines, interval: 0.02)
    }

    @Test(arguments: stores, [("1h", 1), ("1h --burst 3", 3), ("--limit 5/d", 5)])
    func ofFiftyRacersOnlyTheAllowedWin(store: String, rule: (String, Int)) async throws {
        let run = try await sh(
            on: store, "for n in $(seq 50); do { pace try x \(rule.0); echo $?; } & done | sort | uniq -c")
        #expect((run.words, run.err) == ("\(rule.1) 0 \(50 - rule.1) 75", ""))
    }

    @Test(arguments: stores) func killedAndStoppedProcessesGiveNoExtraTurnAndHoldNobodyUp(store: String) async throws {
        let run = try await sh(
            on: store,
            """
            rules='-t epoch 4ms --share x'; seq 150 | pace $rules > survivor & survivor=$!; RANDOM=1
            for signal in KILL STOP KILL KILL STOP KILL KILL STOP KILL KILL; do
                pace $rules --tick >> victims & sleep 0.0$((RANDOM % 90 + 10)); kill -$signal $!
            done 2> /dev/null
            wait $survivor; cut -d' ' -f2 survivor | cmp - <(seq 150) && cat survivor victims
            """)
        #expect(run.status == 0)
        expectPace(run.lines, interval: 0.004)
    }

    @Test(arguments: stores) func waitWaitsAndTryUsesNothingUp(store: String) async throws {
        let run = try await sh(
            on: store,
            """
            now() { echo | pace 0 -t epoch; }; now; for n in 1 2 3; do pace wait w 200ms; done; now
            pace try x 1h; get > before; pace try x 1h; echo s$?; get | cmp - before; pace wait x 1h --timeout 50ms; echo s$?
            pace try x 1ms -v 2>&1 | cut -c1-33
            """)
        #expect(run.gaps[0] >= 0.4 && run.err == "")
        #expect(
            run.lines.dropFirst(2).joined(separator: "|").contains(
                /^s75\|s75\|pace: 'x' is also subject to 1h, \|pace: the next turn is in (1h|60m|5\dm)/))
    }

    @Test(arguments: stores) func nobodyPassesAWaiterForTheOnlyTurn(store: String) async throws {
        let run = try await sh(
            on: store,
            """
            pace try x 1h; state=$(get); used=$(awk '$1 == "last" { print $2 }' <<< "$state")
            sed -E "s/^(pace .* $used) [0-9]+ 1/\\1 $used 1/" <<< "$state" > free
            { grep -v ^end free; echo waiter 7 $((used + 600000000)); echo end; } | put; pace try x 1h; echo $?; put < free; pace try x 1h; echo $?
            """)
        #expect(run == Outcome(out: "75\n0\n"))
    }

    @Test(arguments: stores) func aNameIsData(store: String) async throws {
        let run = try await sh(
            on: store,
            #"for _ in 1 2; do for name in ../x . 'a b' A a 名前 $'\r\n\xff' $(printf %0900d 1 2 | fold -w 900); do pace try "$name" 1h; echo $?; done; done | uniq -c; ls"#
        )
        #expect(run.words == "9 0 9 75 \(store == "redis" ? "redis.log" : "store")")
    }

    @Test(arguments: stores) func theStoredSampleOpensAndItsFutureCostsAtMostAPeriod(store: String) async throws {
        let run = try await sh(
            on: store,
            "put < $ROOT/Tests/Samples/$kind-state-1; pace try x 1s -v; echo $?; get | cut -d' ' -f1-4 | grep -E '^(pace |limit)'"
        )
        #expect(run.words == "75 pace 30 60000000 5 limit 3 86400000000 1")
        #expect(run.err.contains("subject to --limit 3/d") && run.err.contains(/next turn is in (1d00h|2[234]h)/))
    }

    @Test(
        arguments: stores,
        [("pace-turns 3\\nanything", "newer pace"), ("pace-turns 1\\nlast 1\\npace", "damaged"), ("\n", "damaged")])
    func stateThatCannotBeReadIsRefusedAndLeftUntouched(store: String, state: (String, String)) async throws {
        let run = try await sh(
            on: store,
            "printf '\(state.0)' | tee sample | put; pace try x 1s; echo $?; echo a | pace 1s --share x; echo $?; get | cmp - sample"
        )
        #expect(
            run.words == "1 1" && run.err.contains(state.1)
                && run.err.contains(store == "redis" ? "'pace:x'" : "store/x/state"))
    }

    @Test func theDefaultDirectoryIsPrivateAndAGroupsIsShared() async throws {
        let run = try await sh(
            """
            XDG_STATE_HOME=elsewhere pace try x 1s; mode .local/state/pace{,/x,/x/state}
            mkdir -m 2770 group; pace try x 1s --store group; mode group/x{,/state}
            """)
        #expect(run.words == "drwx------ drwx------ -rw------- drwxrws--- -rw-rw----")
    }
}

@Suite(needs("redis-server")) struct RedisTests {
    @Test func aStreamRidesOutLostScriptsAndARestart() async throws {
        let run = try await sh(
            on: "redis",
            """
            { echo 1; await has out 1; cli script flush > /dev/null; echo 2; await has out 2
              kill -9 $server; await gone $server; echo 3; await has err 1; cat out > during; serve; echo 4; exec > /dev/null; } |
                pace -p 10ms --share x > out 2> err; cat during out err
            """)
        #expect(run.words.hasPrefix("1 2 1 2 3 4 pace: redis://localhost:") && run.out.hasSuffix("answers again\n"))
    }

    @Test func withoutAnAnswerWaitAndTryFailClosed() async throws {
        let run = try await sh(
            on: "redis",
            "kill -STOP $server; pace wait x 1s --timeout 1ms; echo $?; pace try x 1s; echo $?; kill -9 $server; await gone $server; pace wait x 1s --timeout 0; echo $?"
        )
        #expect(
            run.words == "1 1 1" && run.err.contains("within the --timeout") && run.err.contains("no answer in 5 s")
                && run.err.contains("refused"))
    }

    @Test func passwordsWorkAndAreNeverShown() async throws {
        let run = try await sh(
            on: "redis",
            """
            cli acl setuser me on '>s3cr3t@' '~*' +@all > /dev/null; cli config set requirepass s3cr3t > /dev/null
            pace try a 1s; echo $?; PACE_REDIS_PASSWORD=s3cr3t-wrong pace try a 1s; echo $?
            echo | PACE_REDIS_PASSWORD=s3cr3t PACE_STORE=redis://me:s3cr3t%40@127.0.0.1:$port/2 pace -p 1h --share a -x env | grep ^PACE_ | grep -v ^PACE_ID= | sort | sed s/$port//
            PACE_REDIS_PASSWORD=s3cr3t pace try a 1h --store redis://127.0.0.1:$port/2; echo $?
            """)
        #expect(run.lines.prefix(2) == ["1", "1"], "without the right password there is no turn")
        #expect(run.lines.last == "75", "a password from the environment and one in the URL reach the same turns")
        #expect(
            run.lines.dropFirst(2).dropLast()
                == [
                    "PACE_ATTEMPT=1", "PACE_DROPPED=0", "PACE_SEQ=1", "PACE_SLOT=1",
                    "PACE_STORE=redis://me:@127.0.0.1:/2",
                ])
        #expect(!run.err.contains("s3cr3t") && run.err.contains("wants a password") && run.err.contains("WRONGPASS"))
    }

    @Test func keysExpire() async throws {
        let run = try await sh(
            on: "redis", "pace try x 1h; pace try y 50ms; await '[ $(cli exists pace:y) = 0 ]'; cli ttl pace:x")
        #expect((3000...3601).contains(Int(run.words) ?? 0))
    }

    @Test func anEmptyFileIsAFreshStart() async throws {
        let run = try await sh(on: "directory", "put < /dev/null; pace try x 1h; echo $?; pace try x 1h; echo $?")
        #expect(run.words == "0 75" && run.err.contains("starting afresh"))
    }

    @Test func aHostAndPortIsNoDirectoryUnlessItIsOne() async throws {
        let run = try await sh(
            "pace try x 1s --store host:6379; echo $?; mkdir host:6379; pace try x 1s --store host:6379")
        #expect((run.words, run.status) == ("2", 0) && run.err.contains("write redis://host:6379"))
    }

    @Test func onlyPasswordsAreHidden() async throws {
        let run = try await sh("pace try x 1s --store redis://; pace 1s redis://secret@h valkey://u:secret@h")
        #expect(run.err.contains("redis://[[user]:password@]host") && !run.err.contains("secret"))
    }
}
