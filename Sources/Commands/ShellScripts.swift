/// Finds the words of a command line that a shell will run as code, even if the shell is started through `sudo`, `env`
/// or a similar command.
enum ShellScripts {
    private static let posixShells: Set = ["sh", "ash", "bash", "rbash", "dash", "zsh", "ksh", "ksh93", "mksh"]

    static func indices(in words: [String]) -> [Int] {
        words.indices.flatMap { index -> [Int] in
            let arguments = words[(index + 1)...]
            switch words[index].split(separator: "/").last.map(String.init) ?? "" {
            case let name where posixShells.contains(name): return posixScript(in: arguments)
            case "fish": return values(ofLetters: "cC", orNames: ["--c", "--ini"], in: arguments.prefix { $0 != "--" })
            case "csh", "tcsh", "bsd-csh": return cShellScript(in: arguments)
            case "pwsh", "powershell": return powerShellScript(in: arguments)
            case "runuser" where arguments.prefix(while: { $0 != "--" }).contains(where: namesUser): return []
            case "su", "runuser": return values(ofLetters: "c", orNames: ["--c", "--se"], in: arguments)
            case "script" where isSystemProgram(at: index, in: words):
                return values(ofLetters: "c", orNames: ["--c"], in: arguments)
            case "flock": return flockScript(in: arguments)
            default: return []
            }
        }
    }

    /// In a POSIX shell `-c` takes no value. It is a flag that makes the first operand the script.
    private static func posixScript(in words: ArraySlice<String>) -> [Int] {
        var index = words.startIndex
        var hasScript = false
        while index < words.endIndex, let sign = words[index].first, sign == "-" || sign == "+" {
            let option = words[index]
            index += 1
            if option == "--" || option == "-" { break }
            if option.hasPrefix("--") {
                index += ["--rcfile", "--init-file", "--emulate"].contains(option) ? 1 : 0
            } else {
                hasScript = hasScript || option.contains("c")
                // `-o` and `-O` take the next word as their value. Zsh and ksh also accept the value attached, as in
                // `-onoglob`, so a long word that does not end in the letter takes no further word.
                if option.last == "o" || option.last == "O" || option.count <= 4 {
                    index += option.count { $0 == "o" || $0 == "O" }
                }
            }
        }
        return hasScript && index < words.endIndex ? Array(words.startIndex...index) : []
    }

    /// The values of options that take a script, attached or in the next word. There may be several scripts.
    /// - Parameter names: How the long forms of those options begin, since they may be abbreviated.
    private static func values(ofLetters letters: String, orNames names: [String], in words: ArraySlice<String>)
        -> [Int]
    {
        words.indices.flatMap { index -> [Int] in
            let word = words[index]
            if word.hasPrefix("--") {
                guard names.contains(where: word.hasPrefix) else { return [] }
                return word.contains("=") ? [index] : [index + 1]
            }
            guard word.hasPrefix("-"), let letter = word.firstIndex(where: letters.contains) else { return [] }
            return word.index(after: letter) == word.endIndex ? [index + 1] : [index]
        }
    }

    /// Many people call a script of their own `script`, and run it as `./script` or `sh script`.
    private static func isSystemProgram(at index: Int, in words: [String]) -> Bool {
        let parts = words[index].split(separator: "/")
        let isOperandOfShell =
            index > 0 && posixShells.contains(String(words[index - 1].split(separator: "/").last ?? ""))
        return !isOperandOfShell && (parts.count == 1 || parts[parts.count - 2] == "bin")
    }

    /// With this option runuser starts a program directly, and any later `-c` is an option of that program.
    private static func namesUser(_ word: String) -> Bool { word.hasPrefix("-u") || word.hasPrefix("--u") }

    /// In the C shell the script is the word after the options that include `c`.
    private static func cShellScript(in words: ArraySlice<String>) -> [Int] {
        let options = words.prefix { $0.hasPrefix("-") }
        return options.indices.filter { options[$0].contains("c") }.map { $0 + 1 }
    }

    /// PowerShell joins all the words after `-Command` into one script. Only `-CommandWithArgs` and `-File` take
    /// arguments. Its options may be abbreviated, and written in any case.
    private static func powerShellScript(in words: ArraySlice<String>) -> [Int] {
        for index in words.indices where words[index].hasPrefix("-") {
            let name = words[index].drop { $0 == "-" }.lowercased()
            guard !name.isEmpty else { continue }
            if "command".hasPrefix(name) { return Array(index + 1..<words.endIndex) }
            if name == "cwa" || "commandwithargs".hasPrefix(name) { return [index + 1] }
            if "file".hasPrefix(name) { break }
        }
        return []
    }

    /// flock takes `-c` only right after its file. Any other word there is a program with options of its own.
    private static func flockScript(in words: ArraySlice<String>) -> [Int] {
        var rest = words
        while let option = rest.first, option.hasPrefix("-") {
            let takesValue =
                option.hasPrefix("--")
                ? !option.contains("=") && ["--t", "--w", "--conf"].contains(where: option.hasPrefix)
                : option.last == "w" || option.last == "E"
            rest = rest.dropFirst(takesValue ? 2 : 1)
        }
        return ["-c", "--command"].contains(rest.dropFirst().first) ? [rest.startIndex + 2] : []
    }
}
