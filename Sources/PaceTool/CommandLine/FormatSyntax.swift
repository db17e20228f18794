import Platform
import Records

extension StampStyle {
    init(parsing text: String) throws(ValueError) {
        if let pattern = StampPattern(text.systemBytes) {
            self = .pattern(pattern)
        } else {
            self = try text.choice(
                of: "a format, nor a pattern like %H:%M:%.S", among: Self.named.map { ($0.key, $0.value) })
        }
    }
}

extension TimeFormat {
    init(parsing text: String) throws(ValueError) {
        guard let format = text == "delta" ? .delta : TimePattern(text).map(TimeFormat.init) else {
            throw ValueError(reason: "is not a time format; write delta, or a pattern like '%d/%m/%Y %H:%M:%S' or %s")
        }
        self = format
    }
}
