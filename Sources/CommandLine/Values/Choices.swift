import Commands
import Messages

extension String {
    /// Returns the value in `choices` that this string names. If there is none, the error suggests the names that the
    /// user may have meant.
    /// - Parameter kind: What the string should be, as the error message puts it: "a policy".
    func choice<Value>(of kind: String, among choices: [(String, Value)]) throws(ValueError) -> Value {
        if let choice = choices.first(where: { $0.0 == self }) { return choice.1 }
        let names = choices.map(\.0)
        var guesses = names.filter { !isEmpty && $0.hasPrefix(self) }
        if guesses.isEmpty, let nearestName = nearest(among: names) { guesses = [nearestName] }
        let way = guesses.isEmpty ? "use \(names.listed())" : "did you mean \(guesses.map(\.quoted).listed())?"
        throw ValueError(reason: "is not \(kind); \(way)")
    }

    func choice<Value: RawRepresentable<String> & CaseIterable>(of kind: String) throws(ValueError) -> Value {
        try choice(of: kind, among: Value.allCases.map { ($0.rawValue, $0) })
    }
}

extension Judge {
    /// Reads a list of exit codes and HTTP statuses, such as `403,1`.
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
    /// Reads a list of exit codes that may include the word `timeout`, such as `6,7,timeout`.
    static func list(parsing text: String) throws(ValueError) -> Set<Self> {
        let words = text.split(separator: ",", omittingEmptySubsequences: false).map { $0.filter { $0 != " " } }
        let causes = words.compactMap { word -> Self? in
            if word == "timeout" { return .timeout }
            guard let code = Int(word), (1...255).contains(code) else { return nil }
            return .exit(code)
        }
        guard causes.count == words.count else {
            throw ValueError(reason: "is not a list of exit codes from 1 to 255; write one like 6,7,28 or 7,timeout")
        }
        return Set(causes)
    }
}
