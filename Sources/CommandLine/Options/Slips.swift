import Messages
import Platform

/// Advice for mistakes that come from the habits of other tools.
extension Arguments {
    /// Returns `failure` with advice if the user gave a command without -x, or used an option of pv. Any other failure
    /// is returned unchanged.
    func advice(on failure: Failure, among words: [String]) -> Failure {
        guard mode == .stream else { return failure }
        if let advice = operands.lazy.compactMap(Program.advice).first { return .usage(failure.message + advice) }
        guard ["-l ", "--line-mode "].contains(where: failure.message.hasPrefix) else { return failure }
        let shortOptions = words.map { $0.hasPrefix("-") && !$0.hasPrefix("--") ? $0 : "" }
        let rates = words.indices.compactMap { index -> String? in
            let parts =
                if words[index].hasPrefix("--rate-limit") {
                    words[index].split(separator: "=")
                } else {
                    shortOptions[index].split(separator: "L", omittingEmptySubsequences: false)
                }
            guard parts.count > 1 || words[index] == "--rate-limit" else { return nil }
            let isValueAttached = parts.count > 1 && !parts[1].isEmpty
            return isValueAttached ? String(parts[1]) : words.dropFirst(index + 1).first
        }
        let rate = rates.first { $0.first?.isDigit == true }?.uppercased() ?? "100"
        let option = failure.message.prefix { $0 != " " }
        return .usage("\(option) is an option of pv; here the rate is the pace, as in: pace -p \(rate)/s")
    }
}
