import Libc

extension String {
    init(systemString pointer: UnsafePointer<CChar>) {
        self.init(systemBytes: UnsafeRawBufferPointer(start: pointer, count: strlen(pointer)))
    }

    var cString: [CChar] { systemBytes.cString }
}

extension Array where Element == UInt8 {
    var cString: [CChar] { map(CChar.init(truncatingIfNeeded:)) + [0] }
}
