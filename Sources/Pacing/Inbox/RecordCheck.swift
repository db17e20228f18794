import Messages
import Records
import Timing

/// Finds the records that can never be delivered, such as one that lacks a field. Each fails alone, and takes no turn.
struct RecordCheck {
    struct Rejection {
        let record: Parcel
        let failure: Failure
    }

    private let labeller: Labeller
    private let objection: ((Record) -> String?)?
    /// Whether any record could be rejected.
    let isNeeded: Bool
    /// The position of the record that was accepted last. A record is looked at several times while it waits.
    private var lastAccepted: Int?

    init(labeller: Labeller, objection: ((Record) -> String?)?) {
        self.labeller = labeller
        self.objection = objection
        isNeeded = objection != nil || labeller.cost != nil || labeller.objection != nil
    }

    private var checksOnlyCosts: Bool { objection == nil && labeller.objection == nil }

    func hasAccepted(recordAt position: Int) -> Bool { position == lastAccepted }

    /// Why the first record of a parcel cannot be delivered, if it cannot.
    mutating func failure(of parcel: Parcel) -> Failure? {
        guard isNeeded, !hasAccepted(recordAt: parcel.position) else { return nil }
        let failure = examine(parcel)
        if failure == nil { lastAccepted = parcel.position }
        return failure
    }

    private func examine(_ parcel: Parcel) -> Failure? {
        let record = parcel.firstRecord
        if let failure = labeller.objection?(record) { return failure }
        do {
            // A record that has been given units on arrival has a valid cost.
            if parcel.units == 0 { _ = try labeller.units(of: record) }
            return objection?(parcel.hiddenSize == 0 ? record : parcel.shown.firstRecord).map {
                Failure($0, status: .commandFailed)
            }
        } catch {
            return error
        }
    }

    /// - Parameter share: Finds the share of a key in the draft.
    mutating func removeRejected(from draft: inout Draft, share: (_ key: Bytes) -> Int) -> [Rejection] {
        guard isNeeded, draft.parcels.recordCount != 1 || !hasAccepted(recordAt: draft.parcels[0].position) else {
            return []
        }
        if checksOnlyCosts, draft.parcels.allSatisfy({ $0.units > 0 }) { return [] }
        var rejections: [Rejection] = []
        for var parcel in exchange(&draft.parcels, with: []) {
            while let record = parcel.removeFirst(records: 1) {
                if let failure = failure(of: record) {
                    rejections.append(Rejection(record: record, failure: failure))
                    draft.shares[share(labeller.key?(record.firstRecord) ?? .none)].cost -= record.cost
                } else {
                    draft.parcels.join(record)
                }
            }
        }
        return rejections
    }
}
