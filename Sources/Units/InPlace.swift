/// A type that has a member of this type is always passed by its address.
///
/// The compiler otherwise moves a large struct to the stack before many a call, even a struct that cannot be copied.
/// For the parts of the pacer that took a sixth of the time of each turn.
public struct InPlace {
    /// A weak reference must stay where it is, which is the only reason for this one.
    private weak var anchor: AnyObject?

    public init() {}
}
