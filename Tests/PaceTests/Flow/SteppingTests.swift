import Dispatch
import Flow
import Platform
import Records
import Testing

@Suite struct SteppingTests {
    /// Answers every request at once, and so makes any recursion show.
    final class Endless: Publisher, @unchecked Sendable {
        var subscriber: (any Subscriber)?
        var requests = 0
        var cancels = 0
        var onCancel = {}

        func subscribe(_ subscriber: any Subscriber) {
            self.subscriber = subscriber
            subscriber.begin(self)
        }

        func request(_ demand: Demand) {
            requests += 1
            subscriber?.receive(.offer(Offer(position: requests, size: 1, since: .zero)))
        }

        func cancel() {
            cancels += 1
            onCancel()
        }
    }

    final class Scripted: Stepper {
        var promises: [Promise] = []
        var endings = 0
        var onStep: ((Promise) -> Void)?

        func step(_ input: Answer, promise: Promise) {
            if let onStep { onStep(promise) } else { promises.append(promise) }
        }

        func end(_ completion: Completion) { endings += 1 }
    }

    let source = Endless()
    let stepper = Scripted()

    func start() { source.subscribe(SteppingSubscriber(stepper, on: VirtualScheduler())) }

    @Test func nothingIsAskedForUntilThePromiseIsKept() {
        start()
        #expect(source.requests == 1)
        stepper.promises[0].keep(.more(.one))
        #expect(source.requests == 2)
    }

    @Test func aPromiseKeptTwiceCountsOnce() {
        stepper.onStep = { [source] promise in
            guard source.requests == 1 else { return }
            promise.keep(.more(.one))
            promise.keep(.cancel)
        }
        start()
        #expect((source.requests, source.cancels) == (2, 0))
    }

    @Test func aStalePromiseDoesNothing() {
        start()
        stepper.promises[0].keep(.more(.one))
        stepper.promises[0].keep(.more(.one))
        stepper.promises[0].keep(.cancel)
        #expect((source.requests, source.cancels) == (2, 0))
    }

    @Test func nothingFollowsACancel() {
        start()
        stepper.promises[0].keep(.cancel)
        stepper.promises[0].keep(.more(.one))
        source.subscriber?.end(.finished)
        #expect((source.requests, source.cancels, stepper.endings) == (1, 1, 0))
    }

    @Test func theEndReachesAStepperThatStillHoldsItsPromise() {
        start()
        source.subscriber?.end(.finished)
        stepper.promises[0].keep(.more(.one))
        #expect((source.requests, stepper.endings) == (1, 1))
    }

    @Test func aMillionPromisesKeptInsideTheStepperNeedNoStack() {
        var depths = Set<Int>()
        stepper.onStep = { [source] promise in
            var marker = 0
            if source.requests % 1000 == 0 { withUnsafePointer(to: &marker) { _ = depths.insert(Int(bitPattern: $0)) } }
            promise.keep(source.requests < 1_000_000 ? .more(.one) : .cancel)
        }
        start()
        #expect((source.requests, depths.count) == (1_000_000, 1))
    }

    @Test func aPromiseMayBeKeptFromAnotherThread() async throws {
        let loop = try EventLoop()
        let source = source
        nonisolated(unsafe) let stepper = stepper
        stepper.onStep = { promise in
            let outcome: Promise.Outcome = source.requests < 100 ? .more(.one) : .cancel
            DispatchQueue.global().async { promise.keep(outcome) }
        }
        await withCheckedContinuation { continuation in
            source.onCancel = { continuation.resume() }
            loop.perform { source.subscribe(SteppingSubscriber(stepper, on: loop)) }
        }
        #expect((source.requests, source.cancels) == (100, 1))
    }
}
