import Libc

/// A POSIX extended regular expression. It matches bytes, because the program never leaves the C locale.
package final class Pattern {
    package struct SyntaxError: Error, CustomStringConvertible {
        package let description: String
    }

    /// How much of a text is looked at. The matcher's time is quadratic in this.
    package static let reach = 4096

    private var compiled = regex_t()
    private var subject: [CChar] = []

    package init(_ source: String) throws(SyntaxError) {
        let code = regcomp(&compiled, source.cString, REG_EXTENDED)
        guard code != 0 else { return }
        var message = [CChar](repeating: 0, count: 200)
        regerror(code, &compiled, &message, message.count)
        compiled = regex_t()
        throw SyntaxError(description: String(systemString: message))
    }

    deinit { regfree(&compiled) }

    package func matches(_ text: UnsafeRawBufferPointer) -> Bool {
        search(text, groups: 0) != nil
    }

    /// The place of the first group or, if there is none or it took no part, of the whole match.
    package func capture(in text: UnsafeRawBufferPointer) -> Range<Int>? {
        search(text, groups: 2)?.last { $0.rm_so >= 0 }.map { Int($0.rm_so)..<Int($0.rm_eo) }
    }

    /// Returns the places of the whole match and the first group, as far as `groups` asks for them.
    private func search(_ text: UnsafeRawBufferPointer, groups: Int) -> [regmatch_t]? {
        // A copy that ends in NUL, and a stated end so that a NUL inside is no end.
        subject.removeAll(keepingCapacity: true)
        subject += text.assumingMemoryBound(to: CChar.self).prefix(Self.reach)
        var places = [regmatch_t](repeating: regmatch_t(rm_so: 0, rm_eo: regoff_t(subject.count)), count: 2)
        subject.append(0)
        return regexec(&compiled, subject, groups, &places, REG_STARTEND) == 0 ? places : nil
    }
}
