import Libc
import Messages

extension String {
    init(systemString pointer: UnsafePointer<CChar>) {
        let bytes = UnsafeRawBufferPointer(start: pointer, count: strlen(pointer))
        // The generic way costs a tenth of the program's start.
        if bytes.allSatisfy({ $0 < 0x80 }) { self.init(cString: pointer) } else { self.init(systemBytes: bytes) }
    }

    var cString: [CChar] { systemBytes.cString }
}

extension Array where Element == UInt8 {
    var cString: [CChar] {
        [CChar](unsafeUninitializedCapacity: count + 1) { letters, size in
            UnsafeMutableRawBufferPointer(letters).copyBytes(from: self)
            letters[count] = 0
            size = count + 1
        }
    }
}
