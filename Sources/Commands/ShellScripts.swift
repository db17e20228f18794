/// Finds the words of a command line that a shell will run as code, even if the shell is started through `sudo`, `env`
/// or a similar command.
enum ShellScripts {
    private static let shells: Set = ["sh", "ash", "bash", "rbash", "dash", "zsh", "ksh", "ksh93", "mksh", "fish"]

    static func indices(in words: [String]) -> [Int] {
        words.indices.flatMap { index -> [Int] in
            guard let name = words[index].split(separator: "/").last, shells.contains(String(name)) else { return [] }
            return name == "fish" ? fishScripts(in: words[(index + 1)...]) : posixScript(in: words[(index + 1)...])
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

    /// In fish a script is the value of `-c`, `-C` or their long forms, and there may be several scripts.
    private static func fishScripts(in words: ArraySlice<String>) -> [Int] {
        words.indices.prefix { words[$0] != "--" }.flatMap { index -> [Int] in
            let word = words[index]
            if word.hasPrefix("--") {
                guard word.hasPrefix("--c") || word.hasPrefix("--ini") else { return [] }
                return word.contains("=") ? [index] : [index + 1]
            }
            guard word.hasPrefix("-"), let letter = word.firstIndex(where: { $0 == "c" || $0 == "C" }) else {
                return []
            }
            return word.index(after: letter) == word.endIndex ? [index + 1] : [index]
        }
    }
}
