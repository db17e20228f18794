import Testing

@testable import Records
@testable import Resuming
@testable import Timing

@Suite struct IDTests {
    /// The first two of the vectors that the authors publish, for the key 00 01 ... 0f.
    @Test(
        arguments: [
            (0, 0xE6A8_25BA_047F_81A3, 0x9302_55C7_1472_F66D), (1, 0x44AF_996B_D8C1_87DA, 0x45FC_229B_1159_7634),
        ] as [(Int, UInt64, UInt64)])
    func theHashIsSipHash(size: Int, first: UInt64, second: UInt64) {
        let hash = SipHash(key: (0x0706_0504_0302_0100, 0x0F0E_0D0C_0B0A_0908))
        #expect(Array(0..<UInt8(size)).withUnsafeBytes(hash.hash) == (first, second))
    }

    @Test func theSetAgreesWithAPlainOne() {
        var random = SeededGenerator(seed: 1)
        // Few tables are used, so that each is crowded.
        let ids = (0..<900).map { _ in RecordID(high: random.next() >> 7, low: random.next()) }
        var (set, plain) = (IDSet(), Set<RecordID>())
        for _ in 0..<20_000 {
            let id = ids.randomElement(using: &random)!
            if random.next() % 3 == 0 {
                set.remove(id)
                plain.remove(id)
            } else if set.insert(id) != plain.insert(id).inserted {
                Issue.record("the sets differ")
            }
        }
        #expect(ids.filter(set.contains) == ids.filter(plain.contains) && plain.count > 400)
    }
}
