import Foundation
import Testing

@testable import CommandLine

/// Runs the examples of the README, the man pages and the help. curl is the real one, and talks to a server on the
/// loopback. mail is the real one too, and hands its message to a stand-in for sendmail.
///
/// In a literal block of a man page, or a `console` block of the README, a command begins with "$ ". It goes on after a
/// line that ends in a backslash or a pipe, and on lines that begin with "> ". Every other line is output. The commands
/// of one block are one example. To exempt a block of a man page, put `.\" Not run by the tests: REASON` before it.
@Suite struct ExampleTests {
    static func text(of path: String) -> String {
        (try? String(contentsOfFile: projectRoot + "/" + path, encoding: .utf8)) ?? ""
    }

    static let pages = ((try? FileManager.default.contentsOfDirectory(atPath: projectRoot + "/man")) ?? []).sorted()

    /// Returns the texts that stand between `opening` and the next `closing`.
    static func blocks(in text: String, from opening: String, to closing: String) -> [String] {
        text.components(separatedBy: opening).dropFirst().map { $0.components(separatedBy: closing)[0] }
    }

    /// Returns the literal blocks of a man page, except those that follow a comment which exempts them.
    static func blocks(ofPage page: String) -> [String] {
        let source = text(of: "man/" + page).replacing(/\.\\" Not run by the tests: .+\n\.Bd/, with: "")
        return blocks(in: source, from: ".Bd -literal -offset indent\n", to: "\n.Ed")
            .map { $0.replacing("\\e", with: "\\") }
    }

    /// Returns the commands of a block as one script, with an empty line between them, or `nil` if it has none.
    static func script(in block: String) -> String? {
        var commands: [String] = []
        var isContinued = false
        for line in block.components(separatedBy: "\n") {
            if isContinued, !line.hasPrefix("> ") {
                commands[commands.count - 1] += "\n" + line
            } else if line.hasPrefix("$ ") {
                commands.append(String(line.dropFirst(2)))
            } else if line.hasPrefix("> "), !commands.isEmpty {
                commands[commands.count - 1] += "\n" + String(line.dropFirst(2))
            } else {
                continue
            }
            isContinued = line.hasSuffix("\\") || line.hasSuffix("|")
        }
        return commands.isEmpty ? nil : commands.joined(separator: "\n\n")
    }

    static let readmeBlocks = blocks(in: text(of: "README.md"), from: "```console\n", to: "```")
    static let pageBlocks = pages.filter { !$0.hasSuffix(".5") }.flatMap { blocks(ofPage: $0) }
    static let shownLines: [String] = (readmeBlocks + pageBlocks).flatMap { $0.components(separatedBy: "\n") }

    static let firstSteps: [String] = blocks(in: text(of: "README.md"), from: "```sh\n", to: "```")
        .flatMap { $0.components(separatedBy: "\n") }
        .filter { !$0.hasPrefix("#") && $0.contains("pace ") }
        .map { $0.replacing(".build/release/", with: "") }

    static let sources: [[String]] = [
        firstSteps + readmeBlocks.compactMap { script(in: $0) },
        pageBlocks.compactMap { script(in: $0) },
        Help.summary.split(separator: "\n").dropFirst().prefix { $0.hasPrefix("  ") }
            .map { $0.dropFirst(2).components(separatedBy: "  ")[0] },
    ]

    static let examples = Set(sources.joined()).sorted()
    static let mailers = ["mail.mailutils", "bsd-mailx"]

    /// A script that sets up the files and programs that the examples name, and saves one example as `example`.
    /// The server logs to `requests`, and each mail is appended to `mails`.
    func setUp(_ example: String, mailer: String = mailers[0]) -> String {
        #"""
        mkdir bin; PATH=$PWD/bin:$PATH
        for name in bin/{make,lint,inotifywait,sensor,gh} post-to-chat alert ask send replica-is-current update-batch; do printf '#!/bin/sh\necho done\n' > $name; chmod +x $name; done
        printf '#!/bin/sh\ncat\n' > display
        printf '#!/bin/sh\ntest -e broken && { cat > /dev/null; exit 69; }; cat >> mails\n' > sendmail; chmod +x display sendmail
        ln -s "$(command -v \#(mailer))" bin/mail
        echo "set sendmail=\#(mailer == "bsd-mailx" ? "" : "sendmail:")$PWD/sendmail" > .mailrc; echo 'unset dot' >> .mailrc
        \#(example.contains(/curl/) ? #"python3 "$ROOT/Tests/Servers/recorder.py" > requests & await has requests 1"# : "echo 0 > requests")
        server=http://127.0.0.1:$(head -n 1 requests)
        printf '2026-01-01 10:00:0%s ERROR no\n at x\n' 1 2 > app.log; cp app.log web.log
        printf "$server/%s\n" a b > urls.txt; echo '{"tokens":9}' > prompts.jsonl; printf 'id,note\n1,a\n' > users.csv
        cp "$ROOT/Tests/Servers/openai.py" .
        seq 1000 > in.bin
        sed -E "s#https://api.example.com|localhost:8080#$server#" > example <<'END'
        \#(example)
        END

        """#
    }

    @Test func thereAreExamplesInEachPlace() {
        #expect(Self.sources.allSatisfy { $0.count >= 4 })
    }

    @Test func everyPageButTheFormatsHasAnExampleAndNoCommandLacksItsPrompt() {
        for page in Self.pages where !page.hasSuffix(".5") {
            let scripts = Self.blocks(ofPage: page).compactMap { Self.script(in: $0) }
            #expect(!scripts.isEmpty, "\(page)")
        }
        #expect(Self.shownLines.filter { $0.hasPrefix("pace ") } == [])
    }

    @Test(needs("curl"), needs("python3"), needs("mail.mailutils"), needs("jq"), needs("mlr"), arguments: examples)
    func anExampleWorks(example: String) async throws {
        // An example with several commands has to end, or its later commands would go untested.
        let enoughOutput = example.contains("\n\n") ? "false" : "has out \(example.hasPrefix("make") ? 2 : 1)"
        let run = try await sh(
            setUp(example) + """
                # One that ends by itself must succeed, and one that does not must get as far as some output.
                { bash example > out; echo $? > status; } &
                await "test -s status || \(enoughOutput)"; sleep 0.1; cat status 2> /dev/null || echo 0
                """)
        #expect(run.words == "0")
        // An example may print a message only if the manual shows it word for word, or if it depends on the time.
        let messages = run.err.split(separator: "\n").map { String($0) }
        #expect(
            messages.filter {
                !$0.hasPrefix("pace: drop") && !$0.contains(/^pace: dry run: .* until/) && !Self.shownLines.contains($0)
            } == [])
    }

    @Test(needs("curl"), needs("python3"), arguments: examples.filter { $0.contains("--url {}") })
    func aLineIsOneRequestAndNeverALocalFile(example: String) async throws {
        let run = try await sh(
            setUp(example) + """
                echo secret > private; printf '%s\\n' "$server/p[1-3]{a,b}" "file://$PWD/private" > urls.txt
                bash example > out; echo $?; tail -n +2 requests; grep -c secret out
                """)
        // One example goes on with a second command, whose status is then that of the whole.
        #expect(run.lines == [example.contains("\n\n") ? "0" : "123", "GET /p[1-3]{a,b}", "0"])
    }

    @Test(needs("curl"), needs("python3"), arguments: examples.filter { $0.contains("{note:json}") })
    func aCellArrivesAsText(example: String) async throws {
        let run = try await sh(
            setUp(example) + """
                printf 'id,note\\n[1-2]/x,"@users.csv ""q"" "\\n' > users.csv; bash example > out; tail -n +2 requests
                """)
        #expect(run.lines == [#"POST /users/%5B1-2%5D%2Fx application/json {"note":"@users.csv \"q\" "}"#])
    }

    /// The one example that contains `text`.
    static func example(with text: String) throws -> String {
        try #require(examples.first { $0.contains(text) })
    }

    @Test(needs("python3"), needs("mail.mailutils"), arguments: examples.filter { $0.contains("insert.py") })
    func aWorkerLoadsEveryRowAsText(example: String) async throws {
        let run = try await sh(
            setUp(example) + """
                { echo id,note; seq 50 | sed 's/$/,"a); --, ""b""\"/'; } > users.csv; bash example
                python3 -c 'import sqlite3; print(*next(sqlite3.connect("users.db").execute("SELECT count(*), note FROM users")))'
                """)
        #expect(run == Outcome(out: "50 a); --, \"b\"\n"))
    }

    @Test(needs("python3")) func aWorkerSettlesItsTokensAndPassesARefusalOn() async throws {
        // Without the true costs, the limit would allow only 15 of these prompts in a minute.
        let run = try await sh(
            setUp(try Self.example(with: "ask.py")) + """
                { echo '{"model":"busy"}'; seq 99 | sed 's/.*/{"model":"m&"}/'; } > prompts.jsonl; bash example
                grep -c '"output":"Oslo"' replies.jsonl; wc -l < calls; sort -n calls | tail -n 1
                """)
        #expect(run.lines.prefix(2) == ["100", "101"] && run.err.contains("the server answered 429; holding"))
        #expect(Int(run.lines.last ?? "") ?? 0 > 1, "no two requests were open at once")
    }

    @Test func aRefusalOnStandardErrorBeginsAHold() async throws {
        let run = try await sh(
            setUp(try Self.example(with: "gh api").replacing("delay 1m", with: "delay 10ms")) + """
                cat > bin/gh <<'END'
                #!/bin/sh
                mkdir refused 2> /dev/null && { echo '{"message":"no"}'; echo 'gh: API rate limit exceeded (HTTP 403)' >&2; exit 1; }
                test -e gone && { echo 'gh: Not Found (HTTP 404)' >&2; exit 1; }; echo "$2"
                END
                bash example; touch gone; bash example; echo $?
                """)
        #expect(run.lines == ["repos/cli/cli", "123"])
        #expect(run.err.contains("holding all commands") && run.err.contains("gh: Not Found"))
    }

    @Test(needs("mail.mailutils")) func onlyErrorsAreMailedAndAFailedMailLosesNone() async throws {
        let run = try await sh(
            setUp(try Self.example(with: "errors.state")) + """
                send() { : > mails; bash example 2> /dev/null; echo "$? $(grep -c ^To: mails)"; sed '1,/^$/d' mails; }
                echo fine > app.log; send; printf '%s\\n' 'ERROR one' fine >> app.log; touch broken; send; rm broken; send; send
                """)
        #expect(run.lines == ["0 0", "123 0", "0 1", "ERROR one", "0 0"])
    }

    @Test(needs("curl"), needs("mlr")) func answersBecomeColumnsAndFailedRowsKeepTheirPlaces() async throws {
        let run = try await sh(
            setUp(try Self.example(with: "mlr ")) + "printf 'id,note\\n1,a\\ngone,b\\n3,c\\n' > users.csv; bash example"
        )
        #expect(
            run.lines == [
                "id,note,output.name,output.address.city,output.usage.tokens", "1,a,Ann,Oslo,9", "gone,b,,,",
                "3,c,Ann,Oslo,9",
            ])
    }

    @Test(needs("curl"), needs("jq")) func eachJSONLineIsJoinedToItsAnswer() async throws {
        let run = try await sh(
            setUp(try Self.example(with: "fromjson")) + """
                printf '{"q":%s}\\n' 1 2 > prompts.jsonl; bash example | jq -c '[.q, .answer.name]'
                sed s/chat/gone/ example | bash 2> /dev/null
                """)
        #expect(run.lines == [#"[1,"Ann"]"#, #"[2,"Ann"]"#, #"{"q":1,"answer":null}"#, #"{"q":2,"answer":null}"#])
    }

    @Test(needs("curl")) func oneHostGetsASlowerPace() async throws {
        let example = try Self.example(with: "slow.example.com").replacing("pace -p", with: "pace --dry-run")
        let run = try await sh(
            setUp(example) + """
                printf 'http://%s.example.com/%s\\n' slow 1 slow 2 fast 1 fast 2 > urls.txt
                bash example | awk '{ print $1 + 0, substr($NF, 8, 4) }'
                """)
        #expect(run.lines == ["0 slow", "0 fast", "1 fast", "10 slow"])
    }

    @Test(needs("curl"), needs("jq")) func aRefusalInTheBodyBeginsAHold() async throws {
        let run = try await sh(
            setUp(try Self.example(with: "retry_after"))
                + "printf 'id\\nbusy\\n2\\n' > users.csv; bash example | jq -r .name")
        #expect(run.words == "Ann Ann" && run.err.contains("holding all commands for"))
    }

    @Test(needs("curl"), needs("python3")) func aCrawlFetchesEachPageOnceAndCanBeResumed() async throws {
        let run = try await sh(
            setUp(try Self.example(with: "crawl.state"))
                + "sed 's/^pace /pace -n 2 /' example | bash; wc -l < requests; bash example; bash example; tail -n +2 requests"
        )
        #expect(run == Outcome(out: "3\nGET /\nGET /news\nGET /shop\nGET /news/2\n"))
    }

    @Test func aBackfillWaitsWhileTheReplicaLags() async throws {
        let run = try await sh(
            setUp(try Self.example(with: "backfill")) + """
                printf '#!/bin/sh\\necho asked; ! mkdir lag 2> /dev/null\\n' > replica-is-current; printf '#!/bin/sh\\n' > bin/sleep
                printf '#!/bin/sh\\necho $1 $#\\n' > update-batch; chmod +x bin/sleep; bash example
                """)
        #expect(run.lines == ["asked", "asked", "1 100", "asked", "101 100"])
    }

    @Test(needs("curl")) func aBatchOfIdsBecomesOneURL() async throws {
        let run = try await sh(
            setUp(try Self.example(with: "IFS=,"))
                + "printf 'id\\n1\\n\"a,b\"\\nc d\\n' > users.csv; bash example > /dev/null; tail -n +2 requests")
        #expect(run == Outcome(out: "GET /v1/users?ids=1,a%2Cb,c%20d\n"))
    }

    /// The journal is a file of the test's own, which holds more lines after the cursor than `journalctl -f` shows by default.
    @Test(needs("systemd-analyze"), needs("journalctl"), needs("/lib/systemd/systemd-journal-remote"))
    func theServiceIsValidAndGoesOnFromItsCursor() async throws {
        let run = try await sh(
            setUp(try Self.example(with: "relay.service")) + #"""
                bash example; systemd-analyze verify ./relay.service 2>&1 | grep -F relay.service
                log() { for n; do
                    printf '__REALTIME_TIMESTAMP=%s\n__MONOTONIC_TIMESTAMP=%s\n' $((1700000000000000 + n)) $((1000 + n))
                    printf '_BOOT_ID=%032d\n_SYSTEMD_UNIT=app.service\nMESSAGE=%s\n\n' 1 $n
                done | /lib/systemd/systemd-journal-remote -o journal/test.journal - 2> /dev/null; }
                printf '#!/bin/sh\nexec %s -D journal "$@"\n' "$(command -v journalctl)" > bin/journalctl
                printf '#!/bin/sh\ncat >> posted\n' > bin/post-to-chat; chmod +x bin/*; hash -r; mkdir journal
                log 1 2; journalctl -u app --cursor-file=cursor > /dev/null; log $(seq 3 17)
                eval "$(sed -n '/^ExecStart=/,$p' relay.service | sed 's/^ExecStart=//' | tr -d '\\\n')" > /dev/null 2>&1 &
                await has posted 15; xargs < posted
                """#)
        #expect(run.out == (3...17).map(String.init).joined(separator: " ") + "\n")
    }

    @Test func everyCurlRecipeSwitchesGlobbingOffAndReadsNoFile() {
        let recipes = Self.examples.filter { $0.contains("curl") }
        #expect(recipes.count >= 6)
        #expect(
            recipes.filter {
                !$0.contains("curl -g") || $0.contains(/curl.*\s(-d|--data|--json)\s/.dotMatchesNewlines())
            } == [])
    }

    @Test(
        needs("mail.mailutils"), needs("bsd-mailx"), arguments: examples.filter { $0.contains("seen.state") }, mailers)
    func newLinesAreMailedOnceAndOnlyWhenMailSucceeds(example: String, mailer: String) async throws {
        let run = try await sh(
            setUp(example, mailer: mailer) + """
                send() { : > mails; bash example 2> /dev/null; echo "$? $(grep -c ^To: mails)"; sed '1,/^$/d' mails; }
                printf '%s\\n' one '~!touch ran' . '!touch ran' > app.log; send; send
                echo two >> app.log; touch broken; send; rm broken; send; test ! -e ran
                """)
        #expect(run.lines == ["0 1", "one", "~!touch ran", ".", "!touch ran", "0 0", "123 0", "0 1", "two"])
        #expect(run.status == 0)
    }

    @Test(
        needs("mail.mailutils"), needs("bsd-mailx"), arguments: examples.filter { $0.contains("disk-alert") }, mailers)
    func anAlertIsMailedOnce(example: String, mailer: String) async throws {
        let run = try await sh(setUp(example, mailer: mailer) + "bash example; bash example; grep -c full mails")
        #expect(run == Outcome(out: "1\n"))
    }

    @Test func theReadmeShowsWhatTheDemoDraws() throws {
        let last = try #require(try playDemo("").last)
        #expect(Self.text(of: "README.md").contains("```text\(last)```"))
    }
}
