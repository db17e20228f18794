import Platform

struct ReportSettings {
    var undelivered: String?
    var printsSummary = false
    var statisticsFile: String?
    var showsProgress = false
    var controlSocket: String?
}

extension Settings {
    /// Refuses a file of reports that is also an input, the output, or the `other` such file.
    func refuseClash(of option: String, at path: String, orWith other: String? = nil) throws(Failure) {
        guard let status = try? FileStatus(path: path), [.regular, .pipe].contains(status.kind) else { return }
        let inputs = input.isTicking ? [] : input.operands
        let roles = inputs.map { ($0, "an input") } + (other.map { [($0, "the file of --undelivered")] } ?? [])
        let role = roles.first { (try? FileStatus(operand: $0.0).identity) == status.identity }?.1
        if let role = role ?? (status.isStandardOutput ? "the output" : nil) {
            throw Failure("\(option): \(path) is also \(role); name another file")
        }
    }
}
