import Foundation
import Testing

@testable import CommandLine

/// Runs the examples of the README, the man pages and the help. Programs that would need a network are stand-ins.
@Suite struct ExampleTests {
    static func text(of path: String) -> String {
        (try? String(contentsOfFile: projectRoot + "/" + path, encoding: .utf8)) ?? ""
    }

    static let sources: [[String]] = [
        text(of: "README.md").components(separatedBy: "```sh\n").dropFirst().flatMap {
            $0.components(separatedBy: "```")[0].split(separator: "\n")
        }
        .filter { !$0.hasPrefix("#") && $0.contains("pace ") }.map { $0.replacing(".build/release/", with: "") }.map(
            String.init),
        text(of: "man/pace.1").components(separatedBy: ".Sh EXAMPLES").last!.split(separator: "\n")
            .filter { $0.hasPrefix(".Dl ") }.map { String($0.dropFirst(4)) },
        text(of: "man/pace-recipes.7").components(separatedBy: ".Bd -literal -offset indent\n").dropFirst()
            .map { $0.components(separatedBy: "\n.Ed")[0].replacing("\\e", with: "\\") },
        Help.summary.split(separator: "\n").dropFirst().prefix { $0.hasPrefix("  ") }
            .map { $0.dropFirst(2).components(separatedBy: "  ")[0] },
    ]

    @Test func thereAreExamplesInEachPlace() {
        #expect(Self.sources.allSatisfy { $0.count >= 4 })
    }

    @Test(arguments: Set(sources.joined()).sorted()) func anExampleWorks(example: String) async throws {
        let run = try await sh(
            """
            mkdir bin; PATH=$PWD/bin:$PATH
            for name in bin/{curl,mail,make,lint,inotifywait,sensor} post-to-chat alert ask send; do printf '#!/bin/sh\\necho done\\n' > $name; chmod +x $name; done
            printf '2026-01-01 10:00:0%s ERROR no\\n at x\\n' 1 2 > app.log; printf 'https://%s.example/\\n' a b > urls.txt
            printf '#!/bin/sh\\ncat\\n' > display; chmod +x display; cp app.log web.log; echo '{"tokens":9}' > prompts.jsonl
            printf 'id,note\\n1,a\\n' > users.csv
            cat > example <<'END'
            \(example)
            END
            # One that ends by itself must succeed, and one that does not must get as far as some output.
            { bash example > out; echo $? > status; } &
            await "test -s status || has out \(example.hasPrefix("make") ? 2 : 1)"; sleep 0.1; cat status 2> /dev/null || echo 0
            """)
        #expect(run.words == "0")
        #expect(run.err.split(separator: "\n").filter { !$0.hasPrefix("pace: drop") } == [])
    }

    @Test func theReadmeShowsWhatTheDemoDraws() throws {
        let last = try #require(try playDemo("").last)
        #expect(Self.text(of: "README.md").contains("```text\(last)```"))
    }
}
