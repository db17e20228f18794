/// A regular file near a log, with its name read as that of a rotation.
struct Neighbour {
    let facts: FileFacts
    let name: RotationName

    /// Puts rotations in the order in which their lines were written, as far as names and times suggest that order.
    /// - Parameter first: A rotation that is known to be the oldest. It shows in which direction the rotator counts.
    ///   Without one, the file with the earliest time does, if there are enough files for that to mean something.
    static func oldestFirst(_ files: [Neighbour], after first: Neighbour? = nil) -> [Neighbour] {
        // A file that is compressed long after its rotation may get a later time than its successor has, so a name that
        // tells the order is better.
        let first =
            first
            ?? (files.count > 2
                ? files.min {
                    ($0.facts.modified, $0.name.rank.first ?? 0) < ($1.facts.modified, $1.name.rank.first ?? 0)
                } : nil)
        let countsUp = first.map { first in
            files.filter { $0.facts.id != first.facts.id }.allSatisfy {
                $0.name.pattern == first.name.pattern && first.name.label.lexicographicallyPrecedes($0.name.label)
            }
        }
        let goesByName =
            files.allSatisfy { $0.name.isSortable && $0.name.pattern == files[0].name.pattern }
            || countsUp == true && first?.name.label.count == 1
        // Of two files with the same time, the one that is compressed already was rotated first.
        let keys = files.map {
            goesByName ? $0.name.label : [$0.facts.modified, $0.facts.isNamedAsArchive ? 0 : 1] + $0.name.rank
        }
        return files.indices.sorted { keys[$0].lexicographicallyPrecedes(keys[$1]) }.map { files[$0] }
    }
}

extension [GrowingFile] {
    /// Puts later rotations among files that were seen under the log's name. The order of those is certain, and stays.
    /// - Parameter place: Where a file has been found, if it has.
    func merging(_ later: [GrowingFile], after anchor: Neighbour?, place: (GrowingFile) -> Neighbour?) -> [GrowingFile]
    {
        guard !later.isEmpty else { return self }
        let places = (later + self).compactMap(place).filter { $0.facts.id != anchor?.facts.id }
        let order = Neighbour.oldestFirst(places, after: anchor).map(\.facts.id)
        let ranks = Dictionary(zip(order, 0...)) { first, _ in first }
        func isOlder(_ rotation: GrowingFile, than file: GrowingFile) -> Bool {
            place(file).map { ranks[rotation.id] ?? 0 < ranks[$0.facts.id] ?? -1 }
                ?? (rotation.modified < file.modified)
        }
        var (merged, later): ([GrowingFile], ArraySlice<GrowingFile>) = ([], later[...])
        for file in self {
            while let next = later.first, isOlder(next, than: file) { merged.append(later.removeFirst()) }
            merged.append(file)
        }
        return merged + later
    }
}
