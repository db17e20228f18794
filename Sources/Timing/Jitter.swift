import Libc

/// How waits are varied at random.
package enum Jitter: Equatable, Sendable {
    /// These two give the most by which a wait is lengthened.
    case upTo(Duration)
    case shareOfWait(Double)
    /// Gaps are exponentially distributed around the pace, as the arrivals of independent users are.
    case poisson

    /// Turns a random fraction into a random factor whose mean is 1.
    static func exponential(luck: Double) -> Double { -log(max(luck, .leastNormalMagnitude)) }

    func extra(on wait: Duration, luck: Double) -> Duration {
        switch self {
        case .upTo(let longest): longest * luck
        case .shareOfWait(let share): wait * (share * luck)
        case .poisson: .zero
        }
    }
}

/// Random numbers from a seed (SplitMix64), so that a schedule with jitter stays a pure value.
package struct SeededGenerator: RandomNumberGenerator, Sendable {
    private var state: UInt64

    package init(seed: UInt64) {
        state = seed
    }

    package mutating func next() -> UInt64 {
        state &+= 0x9E37_79B9_7F4A_7C15
        var mixed = (state ^ state >> 30) &* 0xBF58_476D_1CE4_E5B9
        mixed = (mixed ^ mixed >> 27) &* 0x94D0_49BB_1331_11EB
        return mixed ^ mixed >> 31
    }
}
