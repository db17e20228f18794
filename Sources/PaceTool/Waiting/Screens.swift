import Flow
import Records

/// Leaves out records that would be empty arguments, as xargs(1) does.
final class BlankScreen: Screen {
    func admits(_ record: Run) -> Bool {
        record.withFirstRecord { !$0.text.allSatisfy(\.isBlank) }
    }

    func forget(_ run: Run) {}
}

/// Leaves out a record whose text equals one that is still waiting.
final class DuplicateScreen: Screen {
    private var waiting: Set<[UInt8]> = []

    func admits(_ record: Run) -> Bool {
        record.withFirstRecord { waiting.insert(Array($0.text)).inserted }
    }

    func forget(_ run: Run) {
        run.forEachRecord { waiting.remove(Array($0.text)) }
    }
}
