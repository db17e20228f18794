import Records
import Timing

package struct ReplaySettings {
    package var replay = Replay()
    package var format: TimeFormat?
    package var field: Field?
    package var cutsTime = false
    /// How many records without a time may come first, if the format is given.
    package var longestPreamble = 1000

    package init() {}

    /// Whether a text has a time in the format that is given.
    package func findsTime(in text: Bytes) -> Bool {
        TimeChoice(sample: [Array(text.prefix(field == nil ? TimeReader.reach : .max))], format: format, field: field)
            .reader != nil
    }
}
