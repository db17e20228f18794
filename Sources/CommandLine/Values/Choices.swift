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
