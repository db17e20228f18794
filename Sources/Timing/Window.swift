import Units

/// Remembers what was released in the last period, in a fixed number of cells however large the quota is.
///
/// Merging releases into a cell can only make them look later. The window may therefore wait up to one cell too long,
/// but never exceeds the quota. Releases that keep to a known `spacing` are remembered exactly, so a rate does not
/// drift.
struct Window: Sendable {
    private struct Cell {
        /// Cells lie on a fixed grid, so that rounding does not add up from period to period.
        let index: Int
        var amount: Int
        /// Unit `n` of the cell went no later than `first + spacing * n`, and none later than `last`.
        var first: Time
        var last: Time
    }

    /// Enough cells for a limit to lose no more than a thousandth of its period.
    static let fine = 1000
    /// Enough for the limit of one key among many to lose no more than a hundredth.
    static let medium = 100
    /// Enough for a rate, whose spacing is known, to lose no more than a timer's lateness in each period.
    static let coarse = 8

    private let count: Int
    private let cellsInPeriod: Int
    private let period: Time
    private let spacing: Spacing
    private var cells: [Cell] = []
    /// Cells before this one have left the window, and are removed in bulk.
    private var oldest = 0
    private var total = 0

    init(_ quota: Quota, spacing: Spacing, cells: Int) {
        count = quota.count
        cellsInPeriod = cells
        period = quota.period
        self.spacing = spacing
    }

    /// The most memory that a window takes beyond its own size.
    static func footprint(of quota: Quota, cells: Int) -> Int {
        min(quota.count, cells) * 2 * MemoryLayout<Cell>.stride + 48
    }

    var size: Int { cells.capacity * MemoryLayout<Cell>.stride }

    /// The amounts in the window, each with the latest time at which it may have been released.
    var contents: [(time: Time, amount: Int)] { cells[oldest...].map { ($0.last, $0.amount) } }

    /// The time at which there is room for `amount`, which must not exceed the quota's count.
    func opening(for amount: Int) -> Time {
        var mustLeave = total + amount - count
        guard mustLeave > 0 else { return .distantPast }
        for cell in cells[oldest...] {
            if mustLeave <= cell.amount {
                return min(cell.first + spacing.time(for: mustLeave - 1), cell.last) + period
            }
            mustLeave -= cell.amount
        }
        preconditionFailure("a window never has room for more than its count")
    }

    func room(at now: Time) -> Int {
        var room = count - total
        let horizon = now - period
        for cell in cells[oldest...] {
            guard cell.last <= horizon else {
                guard cell.first <= horizon else { break }
                return room + min(spacing.amount(in: horizon - cell.first) + 1, cell.amount)
            }
            room += cell.amount
        }
        return room
    }

    mutating func add(_ amount: Int, at time: Time) {
        forget(before: time - period)
        total += amount
        let index = Spacing(period, for: cellsInPeriod).amount(in: time)
        guard let cell = cells[oldest...].last, cell.index == index else {
            cells.append(Cell(index: index, amount: amount, first: time, last: time))
            return
        }
        let first = max(cell.first, time - spacing.time(for: cell.amount))
        cells[cells.count - 1] = Cell(index: index, amount: cell.amount + amount, first: first, last: time)
    }

    /// Changes what was added at an earlier time, unless that has left the window.
    mutating func correct(by change: Int, at time: Time) {
        let index = Spacing(period, for: cellsInPeriod).amount(in: time)
        guard let place = cells[oldest...].lastIndex(where: { $0.index == index }) else { return }
        let change = max(change, -cells[place].amount)
        cells[place].amount += change
        total += change
    }

    private mutating func forget(before horizon: Time) {
        while oldest < cells.count, cells[oldest].last <= horizon {
            total -= cells[oldest].amount
            oldest += 1
        }
        guard oldest > cells.count / 4 else { return }
        cells.removeFirst(oldest)
        oldest = 0
    }
}
