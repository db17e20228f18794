/// The time zone that TZ names.
package enum Zone {
    private static let alwaysKnown = ["UTC", "Etc/UTC", "GMT"]

    /// The value of TZ, if that has the form of a zone's name and names none. libc takes such a value for UTC without an
    /// error.
    package static var unknownName: String? {
        guard let value = ThisProcess.variable("TZ") else { return nil }
        let name = String(value.drop { $0 == ":" })
        guard !name.isEmpty, !alwaysKnown.contains(name), !isRule(name) else { return nil }
        let path =
            Path.isAbsolute(name) ? name : Path.join(ThisProcess.variable("TZDIR") ?? "/usr/share/zoneinfo", name)
        let magic = Array("TZif".utf8)
        return (try? Descriptor.ofRegularFile(at: path)?.peek(magic.count, at: 0)) == magic ? nil : value
    }

    /// Whether the value spells the zone out as POSIX does, with an abbreviation and an offset, as in `CET-1CEST`.
    private static func isRule(_ value: String) -> Bool {
        let abbreviation = value.prefix(while: \.isLetter)
        let offset = value[abbreviation.endIndex...].drop { $0 == "+" || $0 == "-" }
        return value.first == "<" || abbreviation.count >= 3 && offset.first?.isNumber == true
    }
}
