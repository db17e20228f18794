import Messages
import Platform
import Units

/// Shows the command that was meant, where a command line has failed because of a habit from another tool.
struct Corrections {
    /// The whole command line.
    let words: [String]
    /// The option at which parsing has failed because there is no such option.
    let unknownOption: String?
    /// The operands that may have been meant as a command.
    let possibleCommands: [String]

    /// Returns `failure` with advice if the mistake is a known one, and otherwise unchanged.
    func advice(on failure: Failure) -> Failure {
        if let advice = possibleCommands.lazy.compactMap(Program.advice).first {
            return .usage(failure.message + advice)
        }
        if let rate = words.lazy.filter({ failure.message.contains($0.quoted) }).compactMap(Self.rate(ofBaud:)).first {
            return .usage(
                failure.message.prefix { $0 != ";" } + "; a serial line needs ten bits for a byte, so write \(rate)")
        }
        return unknownOption.flatMap(correction).map(Failure.usage) ?? failure
    }

    private func correction(of option: String) -> String? {
        switch option {
        case "-l", "--line-mode":
            let rate = value(ofLetter: "L") ?? value(of: "--rate-limit") ?? "100"
            return
                "\(option) is an option of pv; here a rate counts lines anyway, as in: pace -p \(rate.uppercased())/s"
        case "--delay", "--sleep":
            let duration = value(of: option) ?? "3s"
            let hasCommand = words.contains { $0 == "-x" || $0.hasPrefix("--exec") }
            let rest = hasCommand ? "; to count it from the end of each command, add --lockstep" : ""
            return "\(option) is not an option; the wait between records is the pace, as in: pace \(duration)\(rest)"
        case "--loop", "--repeat":
            return
                "\(option) is not an option; to play a file again, name it several times, as in: pace 1s FILE FILE FILE"
        case "--no-timestamp", "--no-timestamps", "--no-stamp", "--no-stamps":
            return "\(option) is not an option; to write the records without timestamps, use -p"
        case "--retries":
            return "--retries is not an option; did you mean --retry \(value(of: option) ?? "3")?"
        default:
            guard option.last?.isDigit == true, let count = value(ofLetter: "P") else { return nil }
            return Self.adviceOnJobs(count)
        }
    }

    /// The number that follows a long option, in the same word or in the next.
    private func value(of option: String) -> String? {
        let parts = words.flatMap {
            $0.hasPrefix(option + "=") ? [option, String($0.dropFirst(option.count + 1))] : [$0]
        }
        return parts.drop { $0 != option }.dropFirst().first.flatMap { $0.first?.isDigit == true ? $0 : nil }
    }

    /// The number that follows a short option, which may stand in a cluster such as `-qlL10`.
    private func value(ofLetter letter: Character) -> String? {
        let isCluster = { (word: String) in word.hasPrefix("-") && !word.hasPrefix("--") && word.contains(letter) }
        guard let cluster = words.first(where: isCluster) else { return nil }
        let attached = cluster.drop { $0 != letter }.dropFirst()
        if attached.isEmpty { return value(of: cluster) }
        return attached.first?.isDigit == true ? String(attached) : nil
    }

    private static func rate(ofBaud word: String) -> String? {
        let digits = word.prefix(while: \.isDigit)
        guard let baud = Int(digits), baud >= 10,
            ["baud", "bd", "bps"].contains(word.dropFirst(digits.count).lowercased())
        else { return nil }
        return baud % 10 == 0 ? "\(baud / 10)B/s" : "\(baud)B/10s"
    }

    static func adviceOnJobs(_ count: String) -> String {
        "-P shows a progress line, and takes no number; to run \(count) commands at once, use -j \(count)"
    }

    /// Advice for someone who gave -x without a pace, as one would with xargs.
    static func paceForCommands(reading file: String?) -> String {
        "to run the commands without waiting, give a pace of 0: pace 0 \(file.map { $0 + " " } ?? "")-x COMMAND"
    }

    /// The pace and the jitter that give the gaps of a range such as `1s-3s`, or `nil` if `word` is no such range.
    static func paceWithJitter(forRange word: String) -> String? {
        let ends = word.split(separator: "-").map(String.init)
        guard ends.count == 2 else { return nil }
        // In `1-3m` the unit belongs to both numbers.
        let unit = ends[0].last?.isDigit == true ? ends[1].drop { !$0.isLetter } : ""
        guard let shortest = try? Time(parsing: ends[0] + unit), let longest = try? Time(parsing: ends[1]),
            shortest < longest
        else { return nil }
        return "\(shortest.spelled) --jitter \((longest - shortest).spelled)"
    }
}
