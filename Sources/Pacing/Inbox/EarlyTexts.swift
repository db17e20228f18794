import Records

/// The texts of replayed records that wait for their time, under --unique.
struct EarlyTexts {
    private var positions: [Text: Int] = [:]
    /// How many texts were left after the texts of records that no longer wait were last removed.
    private var countWhenTidied = 0

    /// Notes a record, and returns `false` if another record with the same text is still waiting.
    /// - Parameter front: The position of the first record that still waits.
    mutating func insert(_ record: Record, front: Int) -> Bool {
        if let other = positions[Text(borrowing: record.text)], other >= front { return other == record.position }
        if positions.count > 2 * countWhenTidied {
            positions = positions.filter { $0.value >= front }
            countWhenTidied = positions.count
        }
        positions[Text(copying: record.text)] = record.position
        return true
    }
}
