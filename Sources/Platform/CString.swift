import Libc

extension String {
    init(systemString pointer: UnsafePointer<CChar>) {
        self.init(systemBytes: UnsafeRawBufferPointer(start: pointer, count: strlen(pointer)))
    }

    var cString: [CChar] { systemBytes.cString }
}

extension Array where Element == UInt8 {
    var cString: [CChar] {
        [CChar](unsafeUninitializedCapacity: count + 1) { letters, size in
            UnsafeMutableRawBufferPointer(letters).copyBytes(from: self)
            (letters[count], size) = (0, count + 1)
        }
    }
}
