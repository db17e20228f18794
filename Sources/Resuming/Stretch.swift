import Messages
import Records

/// The records that came from one read of a followed file. A stretch is kept while any of its records is owed.
package struct Stretch: Equatable {
    package let name: String
    package let positions: Range<Int>
    /// The range of bytes that the records occupy in their file.
    package let place: Range<Int>
    package let digest: Int
    /// When the file had last been written as the records were read, or 0 if that is not known.
    package let modified: Int
    /// The digest of the first text of the file, as in a `Mark`.
    package let beginning: Int
}

extension Stretch {
    package init(of parcels: [Parcel], at place: Range<Int>, in name: String, modified: Int, beginning: Int) {
        var digest = Digest()
        for parcel in parcels { digest.add(parcel) }
        let first = parcels.first?.position ?? 0
        self.init(
            name: name, positions: first..<first + parcels.recordCount, place: place, digest: digest.value,
            modified: modified, beginning: beginning)
    }
}
