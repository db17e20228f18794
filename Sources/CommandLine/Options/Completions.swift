/// The shells for which pace makes a completion script from the option table.
enum Shell: String, CaseIterable {
    case bash
    case zsh
    case fish

    var completions: String {
        switch self {
        case .bash: Self.bashScript
        case .zsh: Self.zshScript
        case .fish: Self.fishScript
        }
    }

    private static let subcommands = Mode.subcommands.map(\.rawValue).joined(separator: " ")
    private static let controlCommands = ControlCommand.names.joined(separator: " ")
    /// The options that give `pace ctl` something other than a socket to act on, each with the commands that it takes.
    private static let controlTargets = [
        (option: "--share", commands: "status reset"),
        (option: "--state", commands: JobCommand.names.joined(separator: " ")),
    ]

    /// A regular expression for --exec and -x, also at the end of a cluster such as -px. The words after a match belong
    /// to the command, and not to pace.
    private static let execPattern = "^(--exec|-[\(Option.all.filter { $0.value == nil }.map(\.letters).joined())]*x)$"

    private static func options(in mode: Mode) -> [Option] {
        Option.all.filter { $0.modes.contains(mode) }
    }

    /// Returns the branches of a shell `case` statement on the first argument, one branch for each mode.
    private static func branches(_ body: (Mode) -> String) -> String {
        (Mode.subcommands + [.stream]).map { "        \($0 == .stream ? "*" : $0.rawValue)) \(body($0)) ;;" }
            .joined(separator: "\n")
    }

    private static var bashScript: String {
        let values = Option.all.compactMap { option in
            option.value.map { value in
                let reply =
                    if value.isFile {
                        "_pace_offer -f"
                    } else if value.isCommand {
                        "_pace_offer -c"
                    } else {
                        "_pace_offer -W '\(value.choices.joined(separator: " "))'"
                    }
                return "        \(option.spellings.joined(separator: "|"))) \(reply); return ;;"
            }
        }
        let names = branches { "names='\(options(in: $0).map { "--\($0.name)" }.joined(separator: " "))'" }
        let targets = controlTargets.map {
            """
                elif [[ ${COMP_WORDS[1]} == ctl && " ${COMP_WORDS[*]}" == *" \($0.option)"* ]]; then
                    _pace_offer -W '\($0.commands)'
            """
        }
        return """
            _pace_offer() {
                [[ $1 == -f ]] && compopt -o filenames 2> /dev/null
                local match
                while IFS= read -r match; do COMPREPLY+=("$match"); done < <(compgen "$@" -- "$word")
            }

            _pace() {
                local word=${COMP_WORDS[COMP_CWORD]} before=${COMP_WORDS[COMP_CWORD-1]} names
                COMPREPLY=()
                local earlier
                for earlier in "${COMP_WORDS[@]:0:COMP_CWORD-1}"; do
                    [[ $earlier =~ \(execPattern) ]] && { _pace_offer -f; return; }
                done
                # Bash 3 leaves --name=value in one word, and later ones make a word of the sign.
                [[ $word == --*=* ]] && before=${word%%=*} word=${word#*=}
                [[ $word == = ]] && word=
                [[ $before == = ]] && before=${COMP_WORDS[COMP_CWORD-2]}
                [[ $before =~ \(execPattern) ]] && before=--exec
                case $before in
            \(values.joined(separator: "\n"))
                esac
                case ${COMP_WORDS[1]} in
            \(names)
                esac
                if [[ $word == -* ]]; then
                    _pace_offer -W "$names"
            \(targets.joined(separator: "\n"))
                elif [[ ${COMP_WORDS[1]} == ctl && $COMP_CWORD == 3 ]]; then
                    _pace_offer -W '\(controlCommands)'
                elif [[ $COMP_CWORD == 1 ]]; then
                    _pace_offer -W '\(subcommands)'
                else
                    _pace_offer -f
                fi
            }

            complete -F _pace pace

            """
    }

    private static var zshScript: String {
        func specifications(_ option: Option) -> [String] {
            let help = option.help(escaping: #"[]\:"#).map { $0 == "'" ? #"'\''"# : "\($0)" }.joined()
            let value = option.value.map { value -> String in
                if value.isCommand { return ":*::command:_normal" }
                let action =
                    if value.isFile {
                        "_files"
                    } else if value.choices.isEmpty {
                        " "
                    } else {
                        "(\(value.choices.joined(separator: " ")))"
                    }
                return ":\(value.placeholder):\(action)"
            }
            return option.spellings.map { name in
                guard let value else { return "'*\(name)[\(help)]'" }
                let valueMarker = name.hasPrefix("--") ? "=" : "+"
                return "'*\(name)\(valueMarker)[\(help)]\(value)'"
            }
        }
        let calls = branches { mode in
            let operands =
                switch mode {
                case .stream: "'1:pace, file or subcommand:_pace_first' '*:file:_files'"
                case .ctl: "'1: :' '2:socket or command:_pace_control' '3:command:(\(controlCommands))'"
                default: "'*: :'"
                }
            return (["_arguments -s -S"] + options(in: mode).flatMap(specifications) + [operands])
                .joined(separator: " \\\n            ")
        }
        let targets = controlTargets.map { "[[ -n ${opt_args[\($0.option)]} ]] && { compadd \($0.commands); return }" }
        return """
            #compdef pace

            _pace_first() {
                if ((CURRENT == 2)); then compadd \(subcommands); else _files; fi
            }
            _pace_control() {
                \(targets.joined(separator: "\n    "))
                _files
            }
            _pace() {
                local index
                for ((index = 2; index < CURRENT; index++)); do
                    [[ $words[index] =~ '\(execPattern)' ]] || continue
                    shift $index words
                    ((CURRENT -= index))
                    _normal
                    return
                done
                case ${${CURRENT:#2}:+$words[2]} in
            \(calls)
                esac
            }

            if [[ $funcstack[1] == _pace ]]; then _pace "$@"; else compdef _pace pace; fi

            """
    }

    private static var fishScript: String {
        let lines = Option.all.map { option in
            let letters = option.letters.map { " -s \($0)" }.joined()
            let value = option.value.map { value -> String in
                if value.isFile { return " -r -F" }
                if value.isCommand { return " -x -a '(__fish_complete_command)'" }
                return " -x -a '\(value.choices.joined(separator: " "))'"
            }
            let modes = option.modes.map(\.rawValue).joined(separator: " ")
            let help = option.help(escaping: #"\'"#)
            return "complete -c pace -n '__pace_mode \(modes)'\(letters) -l \(option.name)\(value ?? "") -d '\(help)'\n"
        }
        let targets = controlTargets.map {
            "complete -c pace -n '__pace_mode ctl; and __pace_has \($0.option)' -f -a '\($0.commands)'\n"
        }
        let hasNoTarget = controlTargets.map { "; and not __pace_has \($0.option)" }.joined()
        return """
            function __pace_has
                string match -qr -- "^$argv[1](=|\\$)" (commandline -opc)
            end

            function __pace_mode
                string match -qr -- '\(execPattern)' (commandline -opc)[1..-2]; and return 1
                string match -qr -- '\(execPattern)' (commandline -opc)[-1]; \
            and string match -q -- '-*' (commandline -ct); and return 1
                set -l first (commandline -opc)[2]
                contains -- "$first" \(subcommands); or set first stream
                contains -- $first $argv
            end

            complete -c pace -n 'test (count (commandline -opc)) = 1' -f -a '\(subcommands)'
            complete -c pace -n '__pace_mode ctl; and test (count (commandline -opc)) = 3\(hasNoTarget)' \
            -f -a '\(controlCommands)'
            \((targets + lines).joined())
            """
    }
}

extension Option {
    fileprivate var spellings: [String] { letters.map { "-\($0)" } + ["--\(name)"] }

    fileprivate func help(escaping special: String) -> String {
        help.map { special.contains($0) ? "\\\($0)" : "\($0)" }.joined()
    }
}
