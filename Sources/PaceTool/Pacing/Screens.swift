import Flow
import Records

/// Leaves out records that would be empty arguments, as xargs(1) does.
final class BlankScreen: Screen {
    func admits(_ record: Run) -> Bool {
        record.withFirstRecord { !$0.text.allSatisfy(\.isBlank) }
    }

    func forget(_ run: Run) {}
}
