import Messages

/// A random number that tells one job from all others.
package struct JobIdentity: Equatable {
    package let halves: [Int]

    package init(halves: [Int] = [.random(in: 0 ... .max), .random(in: 0 ... .max)]) {
        self.halves = halves
    }

    /// 32 hexadecimal digits that depend on nothing but the job, and the positions and texts of the records.
    package func key(for parcels: [Parcel]) -> [UInt8] {
        halves.flatMap { half -> [UInt8] in
            var digest = Digest()
            func add(_ number: Int) { withUnsafeBytes(of: number.littleEndian) { digest.add($0) } }
            add(half)
            for parcel in parcels {
                parcel.forEachRecord { record in
                    add(record.position)
                    add(record.text.count)
                    digest.add(record.text)
                }
            }
            return withUnsafeBytes(of: digest.value.bigEndian) { Array($0.map(\.hex).joined().utf8) }
        }
    }
}
