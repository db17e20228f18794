import Testing

@testable import Records

@Suite struct TerminalColoursTests {
    /// What a stamp "@" becomes after this text. In both, "^" stands for the escape character.
    @Test(arguments: [
        ("plain", "@"), ("^[31mred^[0m", "@"), ("^[1;31mred^[m", "@"), ("^[31m^[1mred^[22m^[39m", "@"),
        ("^[2K^[3", "@"),
        ("^[4m^[4:0m", "@"), ("^[31mred", "^[0m@^[31m"), ("^[31m^[1;32m", "^[0m@^[1;32m"), ("^[0;44m", "^[0m@^[44m"),
        ("^[38;5;0m", "^[0m@^[38;5;0m"), ("^[48;2;0;0;0;1m", "^[0m@^[1;48;2;0;0;0m"), ("^[38:5:0m", "^[0m@^[38:5:0m"),
    ])
    func aStampIsPlainAndTheColourGoesOn(text: String, expected: String) {
        let colours = TerminalColours()
        Array(text.replacing("^", with: "\u{1B}").utf8).withUnsafeBytes(colours.note)
        var output = Array("@".utf8)
        colours.makePlain(0..<1, in: &output)
        #expect(String(decoding: output, as: UTF8.self).replacing("\u{1B}", with: "^") == expected)
    }
}
