import Messages
import Platform

/// The habits that people bring from other tools.
extension Arguments {
    /// An error of the command line, with the way out if it comes from a command without -x or from pv's options.
    func advice(on failure: Failure, among words: [String]) -> Failure {
        guard mode == .stream else { return failure }
        if let advice = operands.lazy.compactMap(Program.advice).first { return .usage(failure.message + advice) }
        guard ["-L ", "-l ", "--rate-limit ", "--line-mode "].contains(where: failure.message.hasPrefix) else {
            return failure
        }
        let clusters = words.map { $0.hasPrefix("-") && !$0.hasPrefix("--") ? $0 : "" }
        let countsLines = words.contains("--line-mode") || clusters.contains { $0.prefix { $0 != "L" }.contains("l") }
        let rates = words.indices.compactMap { index -> String? in
            let parts =
                words[index].hasPrefix("--rate-limit")
                ? words[index].split(separator: "=")
                : clusters[index].split(separator: "L", omittingEmptySubsequences: false)
            guard parts.count > 1 || words[index] == "--rate-limit" else { return nil }
            return parts.count > 1 && !parts[1].isEmpty ? String(parts[1]) : words.dropFirst(index + 1).first
        }
        let rate = rates.first { $0.first?.isDigit == true }?.uppercased() ?? "100"
        let pace = countsLines ? rate : rate + (rate.last?.isDigit == true ? "B" : "iB")
        return .usage(
            "\(failure.message.prefix { $0 != " " }) is an option of pv; here the rate is the pace, as in: pace -p \(pace)/s"
        )
    }
}
