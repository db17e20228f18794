// swift-tools-version: 6.2
import PackageDescription

let package = Package(
    name: "pace",
    platforms: [.macOS(.v15)],
    products: [.executable(name: "pace", targets: ["pace"])],
    targets: [
        .target(name: "Flow", dependencies: ["Records"]),
        .target(name: "Timing"),
        .target(name: "Records"),
        .target(name: "CSystem"),
        .target(name: "Platform", dependencies: ["Flow", "CSystem"]),
        .target(name: "Sharing", dependencies: ["Flow", "Timing", "Platform"]),
        .target(name: "PaceTool", dependencies: ["Flow", "Timing", "Records", "Platform", "Sharing"]),
        .executableTarget(name: "pace", dependencies: ["PaceTool"]),
        .testTarget(name: "PaceTests", dependencies: ["PaceTool", "pace"]),
    ]
)
