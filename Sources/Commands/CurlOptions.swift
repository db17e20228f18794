/// What the words of a command say about its responses, if the command is curl.
package struct CurlOptions {
    /// The one-letter options that take a value, which is the rest of their word or else the next word.
    private static let lettersWithValue = Set("AbcCdDeEFHKmoPQrtTuUwxXyYz")
    /// Programs that only start the command which follows their own arguments.
    private static let wrappers: Set = ["env", "timeout", "nice", "ionice", "nohup", "stdbuf"]

    package private(set) var followsRedirects = false
    /// Whether curl writes the headers to descriptor 3, or has a configuration file that may tell it to.
    package private(set) var mayPassHeadersOn: Bool

    package init?(_ words: [String]) {
        let names = words.map { String($0.split(separator: "/").last ?? "") }
        guard let start = names.firstIndex(of: "curl"), start == 0 || Self.wrappers.contains(names[0]) else {
            return nil
        }
        mayPassHeadersOn = words.contains { $0.hasSuffix("/fd/3") }
        var rest = words.dropFirst(start + 1)
        while let word = rest.popFirst(), word != "--" {
            switch word {
            case "--location", "--location-trusted", "--follow": followsRedirects = true
            case "--no-location": followsRedirects = false
            case "--config": mayPassHeadersOn = true
            case _ where word.hasPrefix("--") || !word.hasPrefix("-"):
                if word.hasPrefix("--config=") { mayPassHeadersOn = true }
            default:
                let flags = word.prefix { !Self.lettersWithValue.contains($0) }
                let withValue = word[flags.endIndex...]
                if flags.contains("L") { followsRedirects = true }
                if withValue.first == "K" { mayPassHeadersOn = true }
                if withValue.count == 1 { _ = rest.popFirst() }
            }
        }
    }
}
