import Records
import Timing

struct ReplaySettings {
    var isOn = false
    var replay = Replay()
    var format: TimeFormat?
    var fieldNumber: Int?
    var cutsTime = false
}
