/// The requests that a worker has most recently answered with a success, so that a contradiction can be recognised.
struct LatestSuccesses {
    private static let capacity = 1 << 16

    private var seqs: [Int] = []
    private var count = 0

    mutating func add(_ seq: Int) {
        if count < Self.capacity { seqs.append(seq) } else { seqs[count % Self.capacity] = seq }
        count += 1
    }

    func contains(_ seq: Int) -> Bool { seqs.contains(seq) }
}
