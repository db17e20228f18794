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
            ("bash --norc", "source <(pace --completions bash)"),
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
            t send-keys C-u C-l 'pace 1s -px true --overf' Tab Z; sees 'true --overfZ'
            """)
        #expect(run.words == "ok ok ok ok ok ok ok ok ok")
    }
}
