// swift-tools-version: 6.2
import PackageDescription

let package = Package(
    name: "pace",
    platforms: [.macOS(.v15)],
    products: [.executable(name: "pace", targets: ["pace"])],
    // Each module stands after those that it imports. The scripts that call the compiler themselves rely on that.
    targets: [
        .target(name: "CSystem"),
        .target(name: "Libc"),
        .target(name: "Messages"),
        .target(name: "Records"),
        .target(name: "Timing", dependencies: ["Messages"]),
        .target(name: "Flow", dependencies: ["Messages", "Records"]),
        .target(name: "Pacing", dependencies: ["Flow", "Timing"]),
        .target(name: "Platform", dependencies: ["CSystem", "Libc", "Flow"]),
        .target(name: "Writing", dependencies: ["Pacing", "Platform"]),
        .target(name: "Input", dependencies: ["Writing"]),
        .target(name: "Commands", dependencies: ["Writing"]),
        .target(name: "Reports", dependencies: ["Writing"]),
        .target(name: "Sharing", dependencies: ["Pacing", "Platform"]),
        .target(name: "CommandLine", dependencies: ["Input", "Commands", "Reports", "Sharing"]),
        .target(name: "Control", dependencies: ["CommandLine"]),
        .target(name: "PaceTool", dependencies: ["Control"]),
        .executableTarget(name: "pace", dependencies: ["PaceTool"]),
        .testTarget(name: "PaceTests", dependencies: ["PaceTool", "pace"]),
    ]
)
