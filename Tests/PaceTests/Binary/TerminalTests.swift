import Testing

@testable import Pacing

/// Tests that type into a real terminal, on a tmux server of their own.
@Suite(needs("tmux")) struct TerminalTests {
    func terminal(columns: Int = 80, running shell: String = "bash --norc", _ script: String) async throws -> Outcome {
        try await sh(
            """
            t() { tmux -S "$HOME/tmux" -f /dev/null "$@"; }; trap 't kill-server' EXIT
            screen() { t capture-pane -p; }; sees() { await "screen | grep -q -- '$1'"; }
            t new-session -d -x \(columns) -y 30 "PS1='ready ' PATH='$PATH' \(shell)"; sees ready
            \(script)
            """)
    }

    @Test(arguments: [40, 80, 200]) func progressLeavesRecordsWholeAndTheScreenClean(columns: Int) async throws {
        let run = try await terminal(
            columns: columns,
            """
            seq 5 > f; t send-keys 'clear; pace -pP 100ms --limit 3/h f' Enter; sees '60%.*ETA'
            t resize-window -x 30; sees '^60%'; screen | grep -c ETA
            t send-keys C-z; sees Stopped; screen | grep -c ETA; t send-keys fg Enter; sees ETA
            t send-keys C-c; sees interrupted; screen | grep -c ETA; t capture-pane -p -S - | grep -x '[0-9]'
            """)
        #expect(run.words == "1 0 0 1 2 3")
    }

    /// In what is expected, "^" stands for the escape character.
    @Test(arguments: [
        ("0 -t %C f", "20 ^[31ma\n^[0m20 ^[31mb\n^[0m"), ("0 -t %C f -x cat", "20 ^[31ma\n^[0m20 ^[31mb\n^[0m"),
        ("-p 1h --drop --mark-drops f", "^[31ma\n^[0m[1 dropped]\n^[31m^[0m"), ("-L 0 f", "^[31ma\nb\n"),
        ("0 --record-size 7 f", "^[31ma\nb\n"), ("-p 0 f | cat", "^[31ma\nb\n"),
    ])
    func aColourThatIsLeftOnSparesStampsMarksAndThePrompt(arguments: String, expected: String) async throws {
        let run = try await terminal(
            """
            printf '\\e[31ma\\nb\\n' > f; echo 'echo; echo begin; pace \(arguments); echo end' > run
            t pipe-pane "cat > '$PWD/raw'"; t send-keys 'sh run' Enter; await grep -q end raw
            tr -d '\\r' < raw | tr '\\033' ^ | sed '1,/^begin$/d; /end$/q'
            """)
        #expect(run.out == expected + "end\n")
    }

    @Test func aPasswordPromptStaysVisibleAndCtrlCReachesTheCommandOnce() async throws {
        let run = try await terminal(
            """
            echo 'trap "echo int >> got" INT; read -rsp Password: x < /dev/tty 2> /dev/tty; : > ready; for _ in {1..20}; do sleep 0.05; done' > ask
            t send-keys 'clear; pace -pP 0 --tick -x bash ask' Enter; sees ^Password; sleep 0.5; screen | grep -c ^Password
            t send-keys Enter; await test -e ready; t send-keys C-c; sees interrupted; cat got
            """)
        #expect(run.words == "1 int")
    }

    @Test(
        needs("zsh"), needs("fish"),
        arguments: [
            ("bash --norc", #"eval "$(pace --completions bash)""#),
            ("zsh -f", "autoload compinit; compinit -u; source <(pace --completions zsh)"),
            ("fish -N -C 'function fish_prompt; echo ready; end'", "pace --completions fish | source"),
        ])
    func completions(shell: String, setup: String) async throws {
        let run = try await terminal(
            running: shell,
            """
            touch input.log; t send-keys '\(setup); touch loaded' Enter; await test -e loaded
            try() { t send-keys C-u C-l "pace $1" Tab; sees "pace $2"; echo ok; }
            try --overf --overflow; try '1s -o drop-o' '1s -o drop-oldest'; try '1s --timestamp=ep' '1s --timestamp=epoch'
            try dem demo; try 'ctl s fl' 'ctl s flush'; try '1s inp' '1s input.log'; try '--stats-file inp' '--stats-file input.log'
            try '--replay inp' '--replay input.log'; try '-i 1s inp' '-i 1s input.log'
            try 'ctl --state f cle' 'ctl --state f clear-holds'; try 'ctl --share n res' 'ctl --share n reset'; try 'ctl --share=n st' 'ctl --share=n status'
            t send-keys C-u C-l 'pace 1s -px true --overf' Tab Z; sees 'true --overfZ'
            """)
        #expect(run.words == "ok ok ok ok ok ok ok ok ok ok ok ok")
    }

    @Test(arguments: [40, 120]) func keysSteerAPipeAndTheTerminalIsRestored(columns: Int) async throws {
        let run = try await terminal(
            columns: columns,
            """
            modes() { stty -a < "$(t display -p '#{pane_tty}')" | grep -o -- '-*icanon'; }
            t send-keys 'clear; { seq 9; until test -e more; do sleep 0.1; done; echo live; sleep 60; } | (pace -p 1h --interactive; echo $? > status)' Enter
            sees '^1h.* 8 waiting'; t send-keys +; sees '^30m'; t send-keys - -; sees '^2h'; t send-keys =; sees '^1h'
            t send-keys .; sees '^2$'; sees paused; t send-keys Space; await '! screen | grep paused'; t send-keys '?'; sees 'q  stop'
            t send-keys l; sees ' 0 waiting'; sleep 0.2; touch more; sees ' 1 waiting'; t send-keys .; sees ^live; modes
            t send-keys q; await test -s status; cat status; modes; screen | grep -c waiting
            """)
        #expect(run.words == "-icanon 0 icanon 0")
    }

    @Test func inTheBackgroundItReadsNoKeyAndIsNotStopped() async throws {
        let run = try await terminal(
            running: "dash -i",
            """
            modes() { stty -a < "$(t display -p '#{pane_tty}')" | grep -o -- '-*icanon'; }
            t send-keys 'pace -p 20ms --tick --interactive > out' Enter; sees ^20ms; t send-keys C-z; sees Stopped; modes
            t send-keys bg Enter 'echo q$((6 * 7))' Enter; sees q42; await has out $(($(wc -l < out) + 5))
            t send-keys fg Enter; await 'test $(modes) = -icanon'; t send-keys C-c; await 'test $(modes) = icanon'; echo restored
            """)
        #expect(run.words == "icanon restored")
    }

    @Test(arguments: [
        ("pace 10 /dev/null", "means 10 seconds"), ("pace 2MB/s /dev/null", "use -L"),
        ("head -c 9 /dev/zero | pace 0 > copy", "NUL bytes.*use -L"),
        ("pace try x 1h; pace wait x 1h", "another process .* until 2"),
        ("pace 1s --interactive", "records cannot come from it"),
    ])
    func aSlipBringsAHint(command: String, hint: String) async throws {
        #expect(
            try await terminal(columns: 200, "t send-keys '\(command)' Enter; sees '^pace: .*\(hint)'") == Outcome())
    }

    @Test(arguments: ["pace -p 1h --interactive --state s in", "cat in | pace -p 1h --interactive --state s"])
    func theKeyForABacklogDropsNothingOfAFiniteInput(command: String) async throws {
        let run = try await terminal(
            columns: 120,
            """
            seq 3 > in; t send-keys '\(command); touch ended' Enter; sees '2 waiting'
            t send-keys l; sees 'only on live input'; t send-keys q; await test -e ended; pace -p 0 --state s in
            """)
        #expect(run.words == "2 3")
    }

    /// dash leaves the terminal as a job has left it, where other shells would hide the fault.
    @Test func ctrlZOnAScriptRestoresTheTerminal() async throws {
        let run = try await terminal(
            running: "dash -i",
            """
            modes() { stty -g < "$(t display -p '#{pane_tty}')"; }; first=$(modes)
            echo 'pace -p 20ms --tick --interactive > out; touch ended' > script; t send-keys 'bash script' Enter
            for _ in 1 2 3; do await 'test $(modes) != $first'; t send-keys C-z; await 'test $(modes) = $first'; t send-keys fg Enter; done
            await 'test $(modes) != $first'; t send-keys q; await test -e ended; test $(modes) = $first && echo restored
            """)
        #expect(run.words == "restored")
    }

    @Test(needs("less"), arguments: ["-n 3 20ms", "-n 40 20ms", "20ms"], ["less", "{ sleep 0.5; less; }"])
    func aPagerGetsItsKeysAndTheTerminalIsRestored(options: String, pager: String) async throws {
        let run = try await terminal(
            running: "dash -i",
            """
            modes() { stty -g < "$(t display -p '#{pane_tty}')"; }; first=$(modes)
            t send-keys 'pace -p --tick \(options) --interactive 2> err | \(pager); touch ended' Enter
            sees '^\\(:\\|(END)\\)$'; sleep 0.6; t send-keys q; await test -e ended; test $(modes) = $first && echo restored
            """)
        #expect(run.words == "restored")
    }
}
