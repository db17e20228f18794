import Libc
import Messages

/// A POSIX extended regular expression. It matches bytes, because the program never leaves the C locale.
package final class Pattern {
    package struct SyntaxError: Error, CustomStringConvertible {
        package let description: String
    }

    /// How many bytes at the start of a text are searched. The matcher's time is quadratic in this number.
    package static let reach = 4096

    #if os(Linux)
        private static let syntax = REG_EXTENDED
    #else
        /// Without `REG_ENHANCED`, the escapes `\w`, `\s` and `\b` match plain letters.
        private static let syntax = REG_EXTENDED | REG_ENHANCED
    #endif

    private var compiled = regex_t()
    private let subject = UnsafeMutablePointer<CChar>.allocate(capacity: reach + 1)
    private let places = UnsafeMutablePointer<regmatch_t>.allocate(capacity: 2)

    /// How many bytes of a match lie before and after the group, if the pattern has only literal characters around its
    /// one group. Asking the matcher for the group takes three times as long as asking only for the match.
    private var margins: (before: Int, after: Int)?

    /// The alternatives of a pattern that is only a choice among literal words, such as `a|b`. Searching for each word
    /// takes a tenth of the matcher's time.
    private let words: [[UInt8]]?

    package init(_ source: String) throws(SyntaxError) {
        words = Self.words(of: source.systemBytes)
        let code = regcomp(&compiled, source.cString, Self.syntax)
        guard code != 0 else {
            margins = compiled.re_nsub == 1 ? Self.margins(of: source.systemBytes) : nil
            return
        }
        var message = [CChar](repeating: 0, count: 200)
        regerror(code, &compiled, &message, message.count)
        compiled = regex_t()
        throw SyntaxError(description: String(systemString: message))
    }

    deinit {
        regfree(&compiled)
        subject.deallocate()
        places.deallocate()
    }

    package func matches(_ text: UnsafeRawBufferPointer) -> Bool {
        guard let words else { return search(text, groups: 0) }
        guard let start = text.baseAddress else { return false }
        return words.contains { Self.contains($0, from: start, to: start + min(text.count, Self.reach)) }
    }

    /// For texts as short as lines this is quicker than `memmem`, which first builds a table.
    private static func contains(_ word: [UInt8], from start: UnsafeRawPointer, to end: UnsafeRawPointer) -> Bool {
        var next = start
        while end - next >= word.count, let found = memchr(next, Int32(word[0]), end - next - word.count + 1) {
            if memcmp(found, word, word.count) == 0 { return true }
            next = UnsafeRawPointer(found) + 1
        }
        return false
    }

    /// The range of the first group, or of the whole match if the pattern has no group or the group took no part in the
    /// match.
    package func capture(in text: UnsafeRawBufferPointer) -> Range<Int>? {
        if let margins {
            return search(text, groups: 1)
                ? Int(places[0].rm_so) + margins.before..<Int(places[0].rm_eo) - margins.after : nil
        }
        guard search(text, groups: 2) else { return nil }
        let place = places[places[1].rm_so >= 0 ? 1 : 0]
        return Int(place.rm_so)..<Int(place.rm_eo)
    }

    private static func words(of source: [UInt8]) -> [[UInt8]]? {
        let isGroup = source.first == UInt8(ascii: "(") && source.last == UInt8(ascii: ")")
        let words = source.dropFirst(isGroup ? 1 : 0).dropLast(isGroup ? 1 : 0).split(
            separator: UInt8(ascii: "|"), omittingEmptySubsequences: false)
        return words.allSatisfy { !$0.isEmpty && !$0.contains(where: #"\.[]{}()*+?^$"#.utf8.contains) }
            ? words.map(Array.init) : nil
    }

    private static func margins(of source: [UInt8]) -> (before: Int, after: Int)? {
        let parts = source.split(omittingEmptySubsequences: false, whereSeparator: "()".utf8.contains)
        guard parts.count == 3 else { return nil }
        let before = parts[0].dropFirst(parts[0].first == UInt8(ascii: "^") ? 1 : 0)
        let after = parts[2].dropLast(parts[2].last == UInt8(ascii: "$") ? 1 : 0)
        return (before + after).contains(where: #"\.[]{}*+?|^$"#.utf8.contains) ? nil : (before.count, after.count)
    }

    /// Leaves the whole match and the first group in `places`, as far as `groups` asks for them.
    private func search(_ text: UnsafeRawBufferPointer, groups: Int) -> Bool {
        // The text is copied so that it ends in NUL. `REG_STARTEND` states its length, so that a NUL inside the text
        // does not end the search.
        let size = min(text.count, Self.reach)
        if let start = text.baseAddress { memcpy(subject, start, size) }
        subject[size] = 0
        places[0] = regmatch_t(rm_so: 0, rm_eo: regoff_t(size))
        return regexec(&compiled, subject, groups, places, REG_STARTEND) == 0
    }
}
