import Timing

/// A random history of a log, with a run, a kill or a step of a rotation between any two looks at the disk.
final class History {
    let disk = MemoryDisk()
    let rotator: Rotator
    let job: MemoryJob
    var chance: SeededGenerator
    var story: [String] = []
    var written = 0
    private var rotations = 0
    private var stepsLeft: [() -> Void] = []
    /// How many more rotations may begin, so that each history has an end.
    private var rotationsLeft = 8
    /// Whether the rotator goes by the clock, and so rotates a log that is empty too.
    private let rotatesEmptyLog: Bool

    init(of rotator: Rotator, seed: Int) {
        self.rotator = rotator
        rotatesEmptyLog = seed.isMultiple(of: 5)
        chance = SeededGenerator(seed: UInt64(seed))
        job = MemoryJob(rotator.operands[seed % rotator.operands.count], on: disk)
    }

    private func happens(_ percent: Int) -> Bool { Int.random(in: 0..<100, using: &chance) < percent }

    private func write(_ count: Int) {
        story.append("write \(count)")
        disk.append((0..<count).flatMap { "\(written + $0 + 1)\n".utf8 }, to: rotator.log(after: rotations))
        written += count
        // Two neighbours have names and rotations that are much like those of the log.
        disk.append("other\n".utf8, to: "/log/app_8080")
        disk.rename("/log/web.log", to: "/log/web.log.\(written % 2 + 1)")
        disk.append("other\n".utf8, to: "/log/web.log")
    }

    private var mayRotate: Bool {
        disk.nodes[rotator.log(after: rotations)].map { rotatesEmptyLog || !$0.bytes.isEmpty } == true
    }

    /// Lets the writer do one thing. It writes nothing in the middle of a rotation.
    func change() {
        if happens(60) { disk.wait(ticks: 1) }
        if !stepsLeft.isEmpty {
            story.append("step")
            stepsLeft.removeFirst()()
        } else if happens(55) || rotationsLeft == 0 || !mayRotate {
            write([1, 3, 400].randomElement(using: &chance) ?? 1)
        } else {
            story.append("rotate")
            (rotations, rotationsLeft) = (rotations + 1, rotationsLeft - 1)
            // Two rotations within one tick of the file clock have no order that anybody could tell.
            disk.wait(ticks: 1)
            stepsLeft = rotator.steps(ofRotation: rotations, on: disk)
        }
    }

    func play() {
        // Only a log of which a KiB has been read can be told from its copy for certain.
        write(rotator == .copyOnly ? 400 : [2, 400].randomElement(using: &chance) ?? 2)
        job.run()
        var changesLeft = 60
        disk.beforeLook = { [unowned self] in
            guard changesLeft > 0, happens(3) else { return }
            story.append("meanwhile:")
            changesLeft -= 1
            change()
        }
        for _ in 0..<Int.random(in: 10...70, using: &chance) { playOneMove() }
        disk.beforeLook = {}
        while !stepsLeft.isEmpty { change() }
        job.kill()
        job.run()
    }

    /// What is wrong with the lines that the job has delivered, if anything.
    var fault: String? {
        let wrong = job.lines.indices.first { job.lines[$0] != String($0 + 1) }.map {
            "line \($0 + 1) is \(job.lines[$0])"
        }
        // Python compresses the log before it removes it. If a run looks in between and the log is empty, nothing shows a
        // later run that the log stayed empty, so that run has to report its doubt.
        let mayDoubt = rotator == .python && rotatesEmptyLog
        let failures = job.failures.filter { !(mayDoubt && $0.contains("the last run was reading is gone")) }
        guard wrong != nil || job.lines.count != written || !failures.isEmpty else { return nil }
        return "\(job.lines.count) of \(written) lines, \(wrong ?? "in order"), \(job.failures)"
    }

    private func playOneMove() {
        if happens(55) {
            change()
            if happens(70) { job.notify() }
        } else if !job.isRunning {
            let isOnce = happens(60)
            story.append(isOnce ? "run once" : "run")
            job.start(isOnce: isOnce)
        } else if happens(25) {
            story.append("kill")
            job.kill()
        } else {
            story.append("work")
            for _ in 0..<Int.random(in: 1...12, using: &chance) { _ = job.advance(readSize: happens(50) ? 700 : 4096) }
        }
    }
}
