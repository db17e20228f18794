/// A random number that tells one job from all others.
package struct JobIdentity: Equatable {
    package let halves: [Int]

    package init(halves: [Int] = [.random(in: 0 ... .max), .random(in: 0 ... .max)]) {
        self.halves = halves
    }
}

/// Makes the values of `PACE_ID`.
package struct IdempotencyKeys {
    private let job: JobIdentity
    private let place: (Record) -> [Int]

    /// - Parameter place: The numbers that tell a record from others with the same text.
    package init(of job: JobIdentity = JobIdentity(), place: @escaping (Record) -> [Int] = { [$0.position] }) {
        self.job = job
        self.place = place
    }

    /// 32 hexadecimal digits that depend on nothing but the job, and the places and texts of the records.
    package func key(for parcels: [Parcel]) -> [UInt8] {
        let digits = [UInt8].hexDigits
        var key: [UInt8] = []
        key.reserveCapacity(32)
        for half in job.halves {
            let value = digest(of: parcels, after: half)
            for shift in stride(from: 60, through: 0, by: -4) { key.append(digits[value >> shift & 15]) }
        }
        return key
    }

    private func digest(of parcels: [Parcel], after half: Int) -> Int {
        var digest = Digest()
        func add(_ number: Int) { withUnsafeBytes(of: number.littleEndian) { digest.add($0) } }
        add(half)
        for parcel in parcels {
            parcel.forEachRecord { record in
                place(record).forEach(add)
                add(record.text.count)
                digest.add(record.text)
            }
        }
        return digest.value
    }
}
