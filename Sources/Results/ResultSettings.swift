import Records

/// What -k, --tag and --output ask for.
package struct ResultSettings {
    package var keepsOrder = false
    package var tags = false
    package var file: String?
    package var table: Table?
    /// The bytes that end each result.
    package var delimiter: [UInt8] = []
    /// The size of the buffer, from which the memory for waiting results follows.
    package var bufferSize = 0

    package init() {}

    /// How many bytes of the commands' output may be in memory. The rest waits in a file.
    package var memoryForOutput: Int { bufferSize / 2 }
    /// How much memory the waiting results may take apart from that output, before the input is held back.
    var memoryForBookkeeping: Int { max(bufferSize / 4, 8 << 20) }
}
