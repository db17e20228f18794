import Records
import Timing

package struct ReplaySettings {
    package var replay = Replay()
    package var format: TimeFormat?
    package var field: Field?
    package var cutsTime = false

    package init() {}
}
