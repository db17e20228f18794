import Records

/// What the state has to know of the run's input.
package struct JobInput {
    let kind: JobProgress.Kind
    let operands: [String]
    let table: Table?
    /// The size of the input, if it is regular files.
    let size: Int?
    let ids: IDFields?

    package init(kind: JobProgress.Kind, operands: [String], table: Table?, size: Int?, ids: IDFields?) {
        (self.kind, self.operands, self.table, self.size, self.ids) = (kind, operands, table, size, ids)
    }
}
