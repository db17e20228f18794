import Messages

/// Where the progress of a run is saved.
package protocol Checkpoint: AnyObject {
    /// Saves what has changed since the last call.
    func commit()
    /// Saves what has changed, and makes sure that more can be saved.
    /// - Returns: The failure, if saving is not possible. The release must then not happen, because nothing would
    ///   record it.
    func commitBeforeRelease() -> Failure?
}
