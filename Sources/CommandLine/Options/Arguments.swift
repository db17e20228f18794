import Commands
import Input
import Messages
import Pacing
import Platform
import Records
import Reports
import Results
import Units
import Writing

/// A parsed command line, whose options have not yet been checked against each other.
struct Arguments {
    private(set) var mode = Mode.stream
    var plan = Plan()
    var input = InputSettings()
    var output = OutputSettings()
    var results = ResultSettings()
    var reports = ReportSettings()
    var operands: [String] = []
    /// The operand that gave the pace, if an operand did.
    var paceWord: String?
    var keyPattern: Pattern?
    var passPatterns: [Pattern] = []
    /// The fields that each option names, keyed by the option's name. The fields are kept as the user typed them,
    /// because --csv changes their meaning and may come later.
    var fieldNames: [OptionName: [String]] = [:]
    var fieldSeparator: [UInt8]?
    let jsonMemo = JSONMemo()
    var isReplay = false
    var replay = ReplaySettings()
    var commandWords: [String] = []
    var placeholder = "{}"
    var commandRules = CommandRules()
    var workerCount: Int?
    var judge = Judge()
    var timeout: Time?
    /// The value of --burst as the user typed it, because the pace decides whether the value is a count or a size.
    var burst: String?
    var movingPace = MovingPace()
    var longestDebounce: Time?
    var sharedName: String?
    var isVerbose = false
    var store: String?
    var state: String?
    /// Text to print instead of running, such as the help. Parsing stops once this is set.
    var reply: String?
    private(set) var given: [Option] = []
    /// The whole command line, and the option at which parsing failed because there is no such option.
    let words: [String]
    private(set) var unknownOption: String?
    private var rest: ArraySlice<String>

    init(parsing words: [String]) throws(Failure) {
        self.words = words
        rest = words[...]
        if let mode = Mode.subcommands.first(where: { $0.rawValue == rest.first }) {
            self.mode = mode
            rest.removeFirst()
        }
        do {
            try parseWords()
        } catch {
            throw advice(on: error)
        }
    }

    private mutating func parseWords() throws(Failure) {
        while reply == nil, let word = rest.popFirst() {
            if word == "--" {
                operands += takeRest()
            } else if word.hasPrefix("--") {
                try parseLongOption(word.dropFirst(2))
            } else if word.hasPrefix("-"), word != "-", !Self.isNegativeNumber(word) {
                try parseLetters(word.dropFirst())
            } else if Self.isNegativeNumber(word) {
                throw .usage(
                    "\(word.quoted) is negative; a pace is written without a minus sign: pace \(word.dropFirst())")
            } else {
                operands.append(word)
            }
        }
    }

    /// Returns `failure` with the command that was meant, if the mistake is a known one.
    func advice(on failure: Failure) -> Failure {
        guard mode == .stream else { return failure }
        return Corrections(words: words, unknownOption: unknownOption, possibleCommands: has(.exec) ? [] : operands)
            .advice(on: failure)
    }

    func has(_ name: OptionName) -> Bool {
        given.contains { $0.name == name }
    }

    var hasKeys: Bool { has(.key) || has(.keyField) }

    /// The number after -P, which is how xargs is told to run several commands at once.
    var numberAfterProgress: String? {
        let word = words.dropLast(commandWords.count).drop { $0 != "-P" }.dropFirst().first
        return word.flatMap { Int($0) ?? 0 > 0 ? $0 : nil }
    }

    /// Takes all words that have not been looked at yet.
    mutating func takeRest() -> [String] {
        defer { rest = [] }
        return Array(rest)
    }

    private static func isNegativeNumber(_ word: String) -> Bool {
        let number = word.dropFirst().prefix { $0.isDigit || $0 == "." || $0 == "," }
        return word.hasPrefix("-") && !number.isEmpty && number != "0"
    }

    private mutating func parseLongOption(_ word: Substring) throws(Failure) {
        // The word is split by Unicode scalars. A combining mark after the equals sign would otherwise form one
        // character with the sign, but the mark belongs to the value.
        let parts = word.unicodeScalars.split(separator: "=", maxSplits: 1, omittingEmptySubsequences: false).map(
            String.init)
        guard let option = Option.all.first(where: { $0.name.rawValue == parts[0] }) else {
            throw refuseUnknown("--", parts[0])
        }
        if option.value == nil, parts.count > 1 { throw .usage("--\(option.name) takes no value; write it alone") }
        try apply(option, attached: parts.dropFirst().first)
    }

    private mutating func parseLetters(_ word: Substring) throws(Failure) {
        if word.count > 2, Option.all.contains(where: { $0.name.rawValue == word }) {
            throw refuseUnknown("-", String(word))
        }
        var letters = word.unicodeScalars
        while let letter = letters.popFirst() {
            guard let option = Option.all.first(where: { $0.letters.unicodeScalars.contains(letter) }) else {
                unknownOption = "-\(letter)"
                throw .usage("-\(letter) is not an option; see 'pace --help'")
            }
            guard option.value == nil else {
                return try apply(option, attached: letters.isEmpty ? nil : String(letters))
            }
            try apply(option, attached: nil)
        }
    }

    private mutating func apply(_ option: Option, attached: String?) throws(Failure) {
        guard option.modes.contains(mode) else {
            let places = option.modes.map { $0 == .stream ? "a stream" : "'pace \($0)'" }.listed()
            let here = mode == .stream ? "a stream" : "'pace \(mode)'"
            throw .usage("--\(option.name) is for \(places), not for \(here)")
        }
        var text = ""
        if let value = option.value {
            guard let word = attached ?? rest.popFirst() else {
                throw .usage("--\(option.name) needs a value: --\(option.name) \(value.placeholder)")
            }
            text = word
        }
        given.append(option)
        try Self.reading(text, for: "--\(option.name)") { try option.apply(&self, text) }
    }

    /// Runs `parse`. If `parse` throws, the error becomes a usage failure that names `option` and quotes `text`.
    static func reading<Value>(_ text: String, for option: String?, _ parse: () throws -> Value) throws(Failure)
        -> Value
    {
        do {
            return try parse()
        } catch {
            let reason = (error as? ValueError)?.reason ?? "is not a pattern: \(error)"
            let prefix = option.map { $0 + ": " } ?? ""
            throw .usage("\(prefix)\(text.quoted) \(reason)")
        }
    }

    private mutating func refuseUnknown(_ dashes: String, _ name: String) -> Failure {
        unknownOption = dashes + name
        let guess = name.nearest(among: Option.all.map(\.name.rawValue)).map { "did you mean --\($0)?" }
        return .usage("\(dashes)\(name) is not an option; \(guess ?? "see 'pace --help'")")
    }
}
