/// Arguments and file names are bytes, not always UTF-8. A byte that is not travels through a `String` as a scalar
/// of the last private-use plane, and becomes itself again at the system call.
extension String {
    private static let escapes: ClosedRange<UInt32> = 0x10_FE00...0x10_FEFF

    package init(systemBytes bytes: some Collection<UInt8>) {
        if let text = String(validating: bytes, as: UTF8.self), !bytes.contains(0xF4) {
            self = text
            return
        }
        self = ""
        var rest = bytes[...]
        while let byte = rest.first {
            let valid = (1...4).lazy.compactMap { String(validating: rest.prefix($0), as: UTF8.self) }.first
            if let scalar = valid?.unicodeScalars.first, !Self.escapes.contains(scalar.value) {
                unicodeScalars.append(scalar)
                rest = rest.dropFirst(UTF8.width(scalar))
            } else {
                unicodeScalars.append(Unicode.Scalar(Self.escapes.lowerBound + UInt32(byte))!)
                rest = rest.dropFirst()
            }
        }
    }

    package var systemBytes: [UInt8] {
        guard utf8.contains(0xF4) else { return Array(utf8) }
        return unicodeScalars.flatMap { $0.escapedByte.map { [$0] } ?? Array($0.utf8) }
    }

    fileprivate static func byte(escapedAs scalar: Unicode.Scalar) -> UInt8? {
        escapes.contains(scalar.value) ? UInt8(scalar.value - escapes.lowerBound) : nil
    }
}

extension Unicode.Scalar {
    /// The byte that this scalar stands for, if it stands for one.
    package var escapedByte: UInt8? { String.byte(escapedAs: self) }
}
