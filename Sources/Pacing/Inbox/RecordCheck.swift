import Messages
import Records
import Timing

/// Finds the records that can never be delivered, such as one that lacks a field. Each fails alone, and takes no turn.
struct RecordCheck {
    struct Refusal {
        let record: Parcel
        let failure: Failure
    }

    private let labeller: Labeller
    private let objection: ((Record) -> String?)?
    /// Whether any record could be refused.
    let isNeeded: Bool

    init(labeller: Labeller, objection: ((Record) -> String?)?) {
        self.labeller = labeller
        self.objection = objection
        isNeeded = objection != nil || labeller.cost != nil || labeller.objection != nil
    }

    /// Why the first record of a parcel cannot be delivered, if it cannot.
    func failure(of parcel: Parcel) -> Failure? {
        guard isNeeded else { return nil }
        if let failure = labeller.objection?(parcel.firstRecord.text) { return failure }
        do {
            _ = try labeller.units(of: parcel.firstRecord)
            return objection?(parcel.shown.firstRecord).map { Failure($0, status: .commandFailed) }
        } catch {
            return error
        }
    }

    func removeRefused(from draft: inout Draft) -> [Refusal] {
        guard isNeeded else { return [] }
        var refusals: [Refusal] = []
        for var parcel in exchange(&draft.parcels, with: []) {
            while let record = parcel.removeFirst(records: 1) {
                if let failure = failure(of: record) {
                    refusals.append(Refusal(record: record, failure: failure))
                    draft.shares[0].cost -= record.cost
                } else {
                    draft.parcels.join(record)
                }
            }
        }
        return refusals
    }
}
