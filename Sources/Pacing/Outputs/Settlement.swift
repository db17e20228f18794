import Messages
import Records
import Timing
import Units

/// The final result for some records.
package struct Settlement {
    package var parcels: [Parcel]
    package let fate: Fate
    /// The release that carried the records, if any: its number, when its first attempt began, and how often it was
    /// tried.
    package var release: (number: Int, began: Time, attempts: Int)?
    package var notes = Notes()
    /// For a command that has failed, the reason in a few words, such as `exit 22, HTTP 404`.
    package var briefReason: String?

    package init(
        parcels: [Parcel], fate: Fate, release: (number: Int, began: Time, attempts: Int)? = nil, notes: Notes = Notes()
    ) {
        self.parcels = parcels
        self.fate = fate
        self.release = release
        self.notes = notes
    }

    /// Divides a release that was abandoned into the records that had been delivered, and the unsent rest.
    func cutShort(after delivered: Int) -> [Settlement] {
        var queue = ParcelQueue()
        for parcel in parcels { queue.append(parcel) }
        return [(delivered, Fate.released), (.max, .unsent)].map { count, fate in
            Settlement(parcels: queue.remove(within: Cost(records: count)), fate: fate, release: release, notes: notes)
        }.filter { !$0.parcels.isEmpty }
    }
}

/// Where settlements are entered for good.
package protocol SettlementLog: AnyObject {
    func enter(_ settlement: Settlement)
}

package enum Fate: Equatable {
    case released
    case dropped(DropCause)
    case failed(Failure)
    /// The stream ended early.
    case unsent
}

package enum DropCause {
    case overflow
    /// The record waited longer than --max-age allows.
    case age
    /// --drop thins the stream out to its pace.
    case sampling
    /// An option asks for the record to be left out.
    case intended
}
