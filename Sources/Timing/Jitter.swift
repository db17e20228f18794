import Libc
import Units

/// How waits are varied at random.
package enum Jitter: Equatable, Sendable {
    /// These two give the most by which a wait is lengthened.
    case upTo(Time)
    case shareOfWait(Double)
    /// Gaps are exponentially distributed around the pace, as the arrivals of independent users are.
    case poisson

    /// Whether a wait is multiplied by `weight(using:)`, and so can get shorter. Otherwise `extra(on:luck:)` is added.
    var scalesWaits: Bool { self == .poisson }

    /// The random factor for the wait after a release, if waits are scaled. Its mean is 1.
    func weight(using generator: inout SeededGenerator) -> Double? {
        guard scalesWaits else { return nil }
        return -log(max(.random(in: 0...1, using: &generator), .leastNormalMagnitude))
    }

    /// The time that is added to a wait.
    /// - Parameter luck: A random fraction from 0 to 1.
    func extra(on wait: Time, luck: Double) -> Time {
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
