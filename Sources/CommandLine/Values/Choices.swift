import Commands
import Messages

extension String {
    /// The value that this names among `choices`.
    func choice<Value>(of kind: String, among choices: [(String, Value)]) throws(ValueError) -> Value {
        if let choice = choices.first(where: { $0.0 == self }) { return choice.1 }
        let names = choices.map(\.0)
        let begun = names.filter { !isEmpty && $0.hasPrefix(self) }
        let guesses = begun.isEmpty ? nearest(among: names).map { [$0] } ?? [] : begun
        let way = guesses.isEmpty ? "use \(names.listed())" : "did you mean \(guesses.map(\.quoted).listed())?"
        throw ValueError(reason: "is not \(kind); \(way)")
    }

    func choice<Value: RawRepresentable<String> & CaseIterable>(of kind: String) throws(ValueError) -> Value {
        try choice(of: kind, among: Value.allCases.map { ($0.rawValue, $0) })
    }
}

extension Judge {
    /// Reads `403,1`.
    static func signsOfThrottling(parsing text: String) throws(ValueError) -> Set<Int> {
        let words = text.split(separator: ",", omittingEmptySubsequences: false).map { $0.filter { $0 != " " } }
        let signs = words.compactMap { Int($0) }.filter { (1...255).contains($0) || (400...999).contains($0) }
        guard signs.count == words.count else {
            throw ValueError(
                reason: "is not a list of exit codes from 1 to 255 and HTTP statuses from 400; write one like 403,1")
        }
        return Set(signs)
    }
}

extension Judge.Cause {
    /// Reads `6,7,timeout`.
    static func list(parsing text: String) throws(ValueError) -> Set<Self> {
        let words = text.split(separator: ",", omittingEmptySubsequences: false).map { $0.filter { $0 != " " } }
        let causes = words.compactMap {
            $0 == "timeout" ? .timeout : Int($0).flatMap { (1...255).contains($0) ? Self.exit($0) : nil }
        }
        guard causes.count == words.count else {
            throw ValueError(reason: "is not a list of exit codes from 1 to 255; write one like 6,7,28 or 7,timeout")
        }
        return Set(causes)
    }
}
