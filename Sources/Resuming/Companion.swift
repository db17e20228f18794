import Platform

/// Something whose content a state relies on. Its files are synced before the state is.
package struct Companion {
    package struct Label: Sendable {
        /// How a message about the files begins.
        let name: String
        /// Whether the state counts records as done as soon as they have been written here. After a failed sync, the
        /// state then has to take back what it has said since the last one.
        let isCountedAtOnce: Bool
    }

    private let label: Label
    private let takeDescriptors: () -> [Descriptor]

    package init(_ name: String, isCountedAtOnce: Bool, files: @escaping () -> [Descriptor]) {
        label = Label(name: name, isCountedAtOnce: isCountedAtOnce)
        takeDescriptors = files
    }

    func takeFiles() -> [Syncer<Label>.File] { takeDescriptors().map { (label, $0) } }
}
