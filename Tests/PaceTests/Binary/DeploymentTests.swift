import Testing

/// Redis where it really is: far away, in a cluster, behind an ACL or a socket.
@Suite(needs("redis-server")) struct DeploymentTests {
    func relay(_ arguments: String) -> String {
        """
        python3 "$ROOT/Tests/Servers/relay.py" $port \(arguments) > relay 2> /dev/null & disown
        await test -s relay; far=redis://127.0.0.1:$(cat relay)

        """
    }

    @Test(needs("python3")) func atADistanceTurnsAndReleasesAreOneToOne() async throws {
        let run = try await sh(
            redis + relay("0.2") + """
                seq 4 | pace -p --limit 5/h --share x --store $far
                pace try x --limit 5/h; echo $?
                pace try x --limit 5/h; echo $?
                """)
        #expect((run.words, run.err) == ("1 2 3 4 0 75", ""))
    }

    @Test(needs("python3")) func aTurnWhoseAnswerIsLostIsNotWaitedFor() async throws {
        let run = try await sh(
            redis + relay("0 lose") + "pace wait x 1h --timeout 20s --store $far; echo $?; pace try x 1h; echo $?")
        #expect((run.words, run.err) == ("0 75", ""))
    }

    @Test func aTurnThatComesTooLateIsHandedBack() async throws {
        let run = try await sh(
            redis + """
                mkfifo in; pace -p 0 --limit 2/h --share x in > out &
                exec 9> in; echo a >&9; await has out 1
                kill -STOP $server; echo b >&9; sleep 0.5; kill -CONT $server
                await has out 2; cat out
                """)
        #expect(run.words == "a b")
    }

    @Test func aClusterIsFollowedThroughAMigration() async throws {
        let run = try await sh(
            """
            node() { mkdir -p $1; (cd $1; exec redis-server --bind 127.0.0.1 --port $1 --cluster-enabled yes --save '' > log) & disown; await "grep -q Ready $1/log || gone $!"; ! gone $!; }
            cli() { redis-cli -h 127.0.0.1 -p "$@"; }
            ports=(); while ((${#ports[@]} < 3)); do p=$((11000 + RANDOM % 8000)); node $p && ports+=($p); done
            # No slot is served yet.
            echo a | pace -p 1ms --share x --store redis://127.0.0.1:${ports[0]} > out 2> err &
            await grep -q CLUSTERDOWN err
            redis-cli --cluster create ${ports[@]/#/127.0.0.1:} --cluster-yes > /dev/null; wait $!; cat out
            for p in ${ports[@]}; do await "cli $p cluster info | grep -q state:ok"; done
            for p in ${ports[@]}; do pace try y 1h --store redis://127.0.0.1:$p; echo $?; done
            for p in ${ports[@]}; do if cli $p get pace:z | grep -q MOVED; then to=$p; else from=$p; fi; done
            slot=$(cli $to cluster keyslot pace:z)
            cli $to cluster setslot $slot importing $(cli $from cluster myid) > /dev/null
            cli $from cluster setslot $slot migrating $(cli $to cluster myid) > /dev/null
            for _ in 1 2; do pace try z 1h --store redis://127.0.0.1:$from; echo $?; done
            """)
        #expect((run.words, run.err) == ("a 0 75 75 0 75", ""))
    }

    @Test func aSentinelIsRefusedByName() async throws {
        let run = try await sh(
            """
            until port=$((20000 + RANDOM % 10000)); : > conf; redis-server conf --sentinel --bind 127.0.0.1 --port $port > log & disown
                await "grep -q 'Sentinel ID' log || gone $!"; ! gone $!; do :; done
            pace try x 1s --store redis://127.0.0.1:$port
            """)
        #expect(run.status == 1 && run.err.contains("is a Sentinel"))
    }

    @Test func theGrantsOfTheManualAreEnoughAndAnErrorIsWhole() async throws {
        let run = try await sh(
            redis + """
                cli acl setuser a on '>secret' '~pace:*' +evalsha '+script|load' +time +get +set +select > /dev/null
                cli acl setuser b on nopass '~pace:*' +get > /dev/null
                pace try x 1h --store redis://a:secret@localhost:$port/2; echo $?
                pace try y 1h --store valkey://b:@localhost:$port; echo $?
                """)
        #expect(run.words == "0 1" && run.err.contains(/NOPERM .*'script.*' command/))
    }

    @Test func aSocketAndABarePasswordWork() async throws {
        let run = try await sh(
            """
            redis-server --port 0 --unixsocket $PWD/s --requirepass secret --save '' > log & disown
            await test -S s
            for _ in 1 2; do pace try x 1h --store "unix://secret@$PWD/s?db=2"; echo $?; done
            """)
        #expect((run.words, run.err) == ("0 75", ""))
    }

    @Test func aFailoverOfTheNodeInTheURLIsRiddenOut() async throws {
        let run = try await sh(
            """
            node() { mkdir -p $1; (cd $1; exec redis-server --bind 127.0.0.1 --port $1 --cluster-enabled yes --cluster-node-timeout 500 --repl-diskless-sync-delay 0 --save '' > log) & disown; echo $! > $1/pid; await "grep -q Ready $1/log || gone $!"; ! gone $!; }
            cli() { redis-cli -h 127.0.0.1 -p "$@"; }
            ports=(); while ((${#ports[@]} < 6)); do p=$((11000 + RANDOM % 8000)); node $p && ports+=($p); done
            redis-cli --cluster create ${ports[@]/#/127.0.0.1:} --cluster-replicas 1 --cluster-yes > /dev/null
            for p in ${ports[@]}; do await "cli $p cluster info | grep -q state:ok && ! cli $p info replication | grep -q link_status:down"; done
            for p in ${ports[@]}; do cli $p get pace:x | grep -q MOVED || owner=$p; done
            mkfifo in; pace -p 1ms --share x --store redis://127.0.0.1:$owner in > out & exec 9> in
            echo a >&9; await has out 1; sleep 1; kill -9 $(cat $owner/pid); echo b >&9; exec 9>&-; wait $!; echo $?; cat out
            """)
        #expect(run.words == "0 a b")
    }
}
