// swift-tools-version: 6.2
import PackageDescription

/// For the modules that every record passes through. Their code runs only on the one queue, so its reference counts
/// need not be atomic.
let onOneQueue: [SwiftSetting] = [
    .unsafeFlags(["-Xfrontend", "-assume-single-threaded"], .when(configuration: .release))
]

let package = Package(
    name: "pace",
    platforms: [.macOS(.v15)],
    products: [.executable(name: "pace", targets: ["pace"])],
    // Each module stands after those that it imports. The scripts that call the compiler themselves rely on that.
    // Each names all that it imports, or an incremental build would miss a changed layout.
    targets: [
        .target(name: "CSystem"),
        .target(name: "Libc"),
        .target(name: "Messages"),
        .target(name: "Records", dependencies: ["Libc", "Messages"], swiftSettings: onOneQueue),
        .target(name: "Timing", dependencies: ["Libc", "Messages"], swiftSettings: onOneQueue),
        .target(name: "Flow", dependencies: ["Messages", "Records"]),
        .target(name: "Pacing", dependencies: ["Messages", "Records", "Timing", "Flow"], swiftSettings: onOneQueue),
        .target(name: "Platform", dependencies: ["CSystem", "Libc", "Messages", "Flow"]),
        .target(name: "Writing", dependencies: ["Messages", "Records", "Timing", "Flow", "Pacing", "Platform"]),
        .target(name: "Resuming", dependencies: ["Messages", "Records", "Timing", "Flow", "Pacing", "Platform"]),
        .target(
            name: "Input",
            dependencies: ["Messages", "Records", "Timing", "Flow", "Pacing", "Platform", "Resuming"]),
        .target(
            name: "Results",
            dependencies: ["Messages", "Records", "Timing", "Flow", "Pacing", "Platform", "Writing", "Resuming"]),
        .target(
            name: "Commands",
            dependencies: ["Messages", "Records", "Timing", "Flow", "Pacing", "Platform", "Writing", "Results"]),
        .target(
            name: "Reports", dependencies: ["Messages", "Records", "Timing", "Flow", "Pacing", "Platform", "Writing"]),
        .target(name: "Sharing", dependencies: ["Records", "Messages", "Timing", "Flow", "Pacing", "Platform"]),
        .target(
            name: "CommandLine",
            dependencies: [
                "Messages", "Records", "Timing", "Pacing", "Platform", "Writing", "Input", "Results", "Commands",
                "Reports", "Sharing",
            ]),
        .target(
            name: "Control",
            dependencies: ["Messages", "Records", "Timing", "Pacing", "Platform", "Resuming", "CommandLine"]),
        .target(
            name: "PaceTool",
            dependencies: [
                "Messages", "Records", "Flow", "Pacing", "Platform", "Writing", "Resuming", "Input", "Results",
                "Commands", "Reports", "Sharing", "CommandLine", "Control",
            ]),
        .executableTarget(name: "pace", dependencies: ["PaceTool"]),
        .testTarget(
            name: "PaceTests",
            dependencies: [
                "Messages", "Records", "Timing", "Flow", "Pacing", "Platform", "Writing", "Resuming", "Input",
                "Results", "Commands", "Reports", "Sharing", "CommandLine", "PaceTool", "pace",
            ]),
    ]
)
