package struct ReportSettings {
    package var undelivered: String?
    package var printsSummary = false
    package var statisticsFile: String?
    package var showsProgress = false
    package var isInteractive = false
    /// What the command line says that may not be meant.
    package var hints: [String] = []
    package var controlSocket: String?
    package var isQuiet = false

    package init() {}
}
