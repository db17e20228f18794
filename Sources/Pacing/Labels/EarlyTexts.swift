import Records

/// The texts of replayed records that wait for their time, under --unique.
struct EarlyTexts {
    private var positions: [Text: Int] = [:]
    /// How many texts there were when those that no longer wait were last cleared away.
    private var countWhenTidied = 0

    /// Notes a record, and says whether no other with its text waits.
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
