/// What a turn has turned out to cost.
package enum TrueCost: Equatable {
    case units(Int)
    /// The turn has not been used at all.
    case nothing

    /// What a turn has cost that was charged `estimate`.
    package func replacing(_ estimate: Cost) -> Cost {
        guard case .units(let units) = self else { return .nothing }
        return Cost(records: estimate.records, bytes: estimate.bytes, units: units)
    }
}
