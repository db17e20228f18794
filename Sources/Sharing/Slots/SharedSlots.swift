import Flow
import Messages
import Pacing
import Units

/// One caller's use of the slots of a name. It asks for one slot at a time, and renews the leases of those that it has.
package final class SharedSlots {
    /// A waiter asks again after a twentieth of the time for which its place has not changed, within these bounds. The
    /// least pause grows with the number of waiters ahead.
    private static let pauses = (least: Time.milliseconds(4), most: Time.milliseconds(250))
    private static let renewalInterval = Time.seconds(2)
    private static let timeToClose = Time.seconds(1)

    /// Is called when the wait for a slot has ended, or the spare slot has been lost.
    package var onChange: () -> Void = {}
    package var onFailure: (Failure) -> Void = { _ in }

    private let store: any SlotStore
    private let name: String
    private let count: Int
    private let joinsQueue: Bool
    private let scheduler: any Scheduler
    private let console: any Messenger
    private var outage: Outage

    /// While a slot is wanted: the caller's place in the queue, and since when it has stood there.
    private var place: (waitersAhead: Int, since: Time)?
    /// A slot that has been granted, and that no attempt uses yet.
    private var spare: SharedSlot?
    private var inUse: Set<Int> = []
    /// The slots in use whose loss the user has been warned of.
    private var lost: Set<Int> = []
    private var leaseEnd = Time.never
    private var isSending = false
    /// What the store is known to have been told.
    private var told: SlotRequest? = SlotRequest()
    private var nextRequest = Time.never
    private var closing: (deadline: Time, done: () -> Void)?
    private lazy var alarm: any Alarm = scheduler.makeAlarm(.relaxed, for: self) { $0.proceed() }

    /// - Parameter patience: How long an outage may last while a slot is wanted.
    init(
        _ store: any SlotStore, name: String, count: Int, joinsQueue: Bool, patience: Time, on scheduler: any Scheduler,
        console: any Messenger
    ) {
        self.store = store
        self.name = name
        self.count = count
        self.joinsQueue = joinsQueue
        self.scheduler = scheduler
        self.console = console
        outage = Outage(patience: patience, console: console)
    }

    package var availability: Availability {
        spare != nil && scheduler.now < leaseEnd ? .now : place == nil ? .onRequest : .later
    }

    /// Begins to wait for a slot.
    package func ask() {
        (spare, place) = (nil, place ?? (0, scheduler.now))
        proceed()
    }

    /// Gives the spare slot to an attempt.
    package func use() -> SharedSlot? {
        if let spare { inUse.insert(spare.number) }
        return spare.take()
    }

    package func giveBackSpare() {
        if spare.take() != nil { proceed() }
    }

    /// Frees the slot of an attempt that has ended.
    /// - Parameter report: Reports the attempt's outcome. The outcome is known before the slot can be used again, and if
    ///   it leads to the next request for a slot, one message to the store serves both.
    package func release(_ slot: SharedSlot, after report: () -> Void = {}) {
        inUse.remove(slot.number)
        lost.remove(slot.number)
        report()
        proceed()
    }

    /// Gives up every slot, and the place in the queue. A store that does not answer is not waited for long.
    package func close(then done: @escaping () -> Void) {
        (spare, place, inUse) = (nil, nil, [])
        closing = (scheduler.now + Self.timeToClose, done)
        proceed()
    }

    private var request: SlotRequest {
        let kept = inUse.sorted() + (spare.map { [$0.number] } ?? [])
        return SlotRequest(
            kept: kept.sorted(), highestWanted: place.map { _ in count }, joinsQueue: place != nil && joinsQueue)
    }

    /// Does what is due, and sets the timer for what is not.
    private func proceed() {
        let (now, request) = (scheduler.now, request)
        if let (deadline, done) = closing, now >= deadline || told == request && !isSending {
            (closing, told, nextRequest) = (nil, request, .never)
            alarm.set(for: nil)
            return done()
        }
        if now >= leaseEnd {
            leaseEnd = .never
            return noteLoss(of: request.kept)
        }
        // After a failure nothing is known of the store, and only the timer brings the next request.
        let isDue = !isSending && (now >= nextRequest || told != nil && told != request)
        let times = [isSending || isDue ? .never : nextRequest, leaseEnd, closing?.deadline ?? .never]
        alarm.set(for: times.filter { $0 < .never }.min())
        guard isDue else { return }
        isSending = true
        store.ask(request) { [self] result in
            isSending = false
            switch result {
            case .success(let reply): take(reply, to: request, askedAt: now)
            case .failure(let error): take(error)
            }
        }
    }

    private func take(_ reply: SlotReply, to request: SlotRequest, askedAt: Time) {
        let now = scheduler.now
        outage.noteAnswer(from: store.description)
        let kept = (request.kept + (reply.granted.map { [$0.number] } ?? [])).sorted()
        let hasWaitEnded = request.highestWanted != nil && (reply.granted != nil || !joinsQueue)
        told = hasWaitEnded ? SlotRequest(kept: kept) : request
        leaseEnd = kept.isEmpty ? .never : store.lease.map { askedAt + $0 } ?? .never
        nextRequest = leaseEnd < .never ? askedAt + Self.renewalInterval : .never
        if hasWaitEnded, place.take() != nil {
            spare = reply.granted
        } else if let (waitersAhead, since) = place {
            place = (reply.waitersAhead, reply.waitersAhead == waitersAhead ? since : now)
            let pause = max((now - (place?.since ?? now)) / 20, Self.pauses.least * (reply.waitersAhead + 1))
            nextRequest = now + min(pause, Self.pauses.most)
        }
        if !reply.lost.isEmpty { noteLoss(of: reply.lost) }
        if hasWaitEnded { onChange() }
        proceed()
    }

    private func take(_ error: StoreError) {
        (told, nextRequest) = (nil, scheduler.now + Outage.retryInterval)
        do {
            if place != nil { try outage.endure(error, at: scheduler.now) }
        } catch {
            place = nil
            onFailure(error)
        }
        proceed()
    }

    private func noteLoss(of slots: [Int]) {
        for slot in slots where inUse.contains(slot) && lost.insert(slot).inserted {
            console.warn(
                "the lease on slot \(slot) of \(name.quoted) has run out; its command goes on, "
                    + "so more than \(count) may run at once")
        }
        if let number = spare?.number, slots.contains(number) {
            spare = nil
            onChange()
        }
        proceed()
    }
}
