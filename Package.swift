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
        .target(name: "Units"),
        .target(name: "Messages", dependencies: ["Units"]),
        .target(name: "Records", dependencies: ["Libc", "Units", "Messages"], swiftSettings: onOneQueue),
        .target(name: "Timing", dependencies: ["Libc", "Units", "Messages"], swiftSettings: onOneQueue),
        .target(name: "Flow", dependencies: ["Units", "Messages", "Records"]),
        .target(
            name: "Pacing", dependencies: ["Units", "Messages", "Records", "Timing", "Flow"], swiftSettings: onOneQueue),
        .target(name: "Rotation", dependencies: ["CSystem", "Messages", "Records"]),
        .target(name: "Platform", dependencies: ["CSystem", "Libc", "Units", "Messages", "Flow"]),
        .target(
            name: "Writing", dependencies: ["Units", "Messages", "Records", "Timing", "Flow", "Pacing", "Platform"]),
        .target(
            name: "Resuming",
            dependencies: ["Units", "Messages", "Records", "Timing", "Flow", "Pacing", "Rotation", "Platform"]),
        .target(
            name: "Input",
            dependencies: [
                "Units", "Messages", "Records", "Timing", "Flow", "Pacing", "Rotation", "Platform", "Resuming",
            ]),
        .target(
            name: "Results",
            dependencies: [
                "Units", "Messages", "Records", "Timing", "Flow", "Pacing", "Platform", "Writing", "Resuming",
            ]),
        .target(
            name: "Sharing", dependencies: ["Records", "Units", "Messages", "Timing", "Flow", "Pacing", "Platform"]),
        .target(
            name: "Commands",
            dependencies: [
                "Units", "Messages", "Records", "Timing", "Flow", "Pacing", "Platform", "Writing", "Results", "Sharing",
            ]),
        .target(
            name: "Reports",
            dependencies: ["Units", "Messages", "Records", "Timing", "Flow", "Pacing", "Platform", "Writing"]),
        .target(
            name: "CommandLine",
            dependencies: [
                "Units", "Messages", "Records", "Timing", "Pacing", "Rotation", "Platform", "Writing", "Input",
                "Results", "Commands",
                "Reports", "Sharing",
            ]),
        .target(
            name: "Control",
            dependencies: ["Units", "Messages", "Records", "Timing", "Pacing", "Platform", "Resuming", "CommandLine"]),
        .target(
            name: "PaceTool",
            dependencies: [
                "Units", "Messages", "Records", "Flow", "Pacing", "Rotation", "Platform", "Writing", "Resuming",
                "Input", "Results",
                "Commands", "Reports", "Sharing", "CommandLine", "Control",
            ]),
        .executableTarget(name: "pace", dependencies: ["PaceTool"]),
        .testTarget(
            name: "PaceTests",
            dependencies: [
                "Units", "Messages", "Records", "Timing", "Flow", "Pacing", "Rotation", "Platform", "Writing",
                "Resuming", "Input",
                "Results", "Commands", "Reports", "Sharing", "CommandLine", "PaceTool", "pace",
            ]),
    ]
)
