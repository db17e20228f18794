import Messages

/// Keeps the books of a run outside the process: its progress, and the records that were not delivered.
package protocol Bookkeeping: SettlementLog {
    /// Whether settled records are still waiting to be written. No more input is asked for meanwhile.
    var isBehind: Bool { get }

    /// Saves what has changed since the last call.
    func commit()
    /// Saves what has changed, and makes sure that more can be saved.
    /// - Returns: The failure, if saving is not possible. The release must then not happen, because nothing would
    ///   record it.
    func commitBeforeRelease() -> Failure?
}
