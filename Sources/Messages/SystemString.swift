/// Arguments and file names are bytes, and are not always valid UTF-8. To carry an invalid byte in a `String`, pace
/// represents the byte as a scalar of the last private-use plane. `systemBytes` restores the original bytes for a
/// system call.
extension String {
    private static let escapes: ClosedRange<UInt32> = 0x10_FE00...0x10_FEFF

    package init(systemBytes bytes: some Collection<UInt8>) {
        // Every escape scalar begins with 0xF4 in UTF-8. Input that already contains one must be escaped too.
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
        return unicodeScalars.flatMap { scalar -> [UInt8] in
            guard let byte = scalar.escapedByte else { return Array(scalar.utf8) }
            return [byte]
        }
    }

    fileprivate static func byte(escapedAs scalar: Unicode.Scalar) -> UInt8? {
        escapes.contains(scalar.value) ? UInt8(scalar.value - escapes.lowerBound) : nil
    }
}

extension Unicode.Scalar {
    /// The original byte if this scalar is an escape made by `String(systemBytes:)`, and otherwise `nil`.
    package var escapedByte: UInt8? { String.byte(escapedAs: self) }
}
