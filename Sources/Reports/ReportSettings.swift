package struct ReportSettings {
    package var undelivered: String?
    package var printsSummary = false
    package var statisticsFile: String?
    package var showsProgress = false
    package var isInteractive = false
    /// Hints about options on the command line that may not do what the user intends.
    package var hints: [String] = []
    package var controlSocket: String?
    package var isQuiet = false

    package init() {}
    /// What to say at the start, also away from a terminal.
    package var notice: String?
}
