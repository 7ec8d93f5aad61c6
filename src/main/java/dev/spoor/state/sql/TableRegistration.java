package dev.spoor.state.sql;

import dev.spoor.model.LoadProgress;
import dev.spoor.model.Row;
import dev.spoor.state.TableState;
import java.sql.ResultSet;
import java.sql.SQLException;

/**
 * A row of {@code spoor_tables}: a target table that a job writes.
 *
 * @param source the source table's name
 * @param managed whether spoor created the table, and so may alter it
 */
public record TableRegistration(
    String name,
    String job,
    String source,
    boolean managed,
    StoredSchema storedSchema,
    TableState state) {
  static TableRegistration mapRow(ResultSet row) throws SQLException {
    return new TableRegistration(
        row.getString(1),
        row.getString(2),
        row.getString(3),
        row.getLong(4) != 0,
        StoredSchema.parseJson(row.getString(5)),
        new TableState(row.getString(6), row.getString(7), row.getLong(8), row.getLong(9)));
  }

  Row toRow() {
    return Row.of(
        new Object[] {
          name,
          job,
          source,
          managed ? 1L : 0L,
          storedSchema.toJson(),
          state.fingerprint(),
          state.resumePoint(),
          state.loadedRowCount(),
          state.rejectedRowCount()
        });
  }

  public TableRegistration withOwner(String newJob, String newSource) {
    return new TableRegistration(name, newJob, newSource, managed, storedSchema, state);
  }

  public TableRegistration withState(TableState newState) {
    return new TableRegistration(name, job, source, managed, storedSchema, newState);
  }

  public TableRegistration withSchema(StoredSchema newSchema) {
    return new TableRegistration(name, job, source, managed, newSchema, state);
  }

  /** Returns a registration whose table the next pull reconciles. */
  public TableRegistration withInvalidFingerprint() {
    return withState(state.withoutFingerprint());
  }

  /** Like {@link #withInvalidFingerprint}, but a load that has dropped the key still builds it. */
  TableRegistration withReconcileRequest() {
    return LoadProgress.decode(state.resumePoint())
        .filter(load -> load.keyState() == LoadProgress.KeyState.DROPPED)
        .map(
            load -> new LoadProgress("", load.keyState(), load.rangeSize(), load.remainingRanges()))
        .map(load -> withState(new TableState("", load.encode(), 0, state.rejectedRowCount())))
        .orElseGet(this::withInvalidFingerprint);
  }

  public Provenance getProvenance() {
    return storedSchema.provenance();
  }
}
