package dev.spoor.sink;

import dev.spoor.model.Key;
import dev.spoor.model.Row;
import dev.spoor.model.Table;
import dev.spoor.model.TableMapping;
import dev.spoor.model.TableName;
import java.util.List;
import java.util.Set;

/** The target table of one source table. Thread-safe. */
public interface TargetTable {
  /** Which of the rows that the source lacks need {@code --adopt} to be deleted. */
  enum DeleteGuard {
    NONE,
    /** Rows whose key has no pending change in the source's log. */
    UNLOGGED_ROWS,
    ALL_ROWS
  }

  default DeleteGuard getDeleteGuard() {
    return DeleteGuard.NONE;
  }

  /** Returns the columns and rows to read from the source. */
  TableMapping mapping();

  /** Returns the table's name in the target. */
  TableName name();

  /** Returns the column names of a written row, after any steps. */
  List<String> columns();

  /** Returns the declared type in the target of each of {@link #columns}. */
  List<String> listColumnTypes();

  /** Returns the generated columns, which steps may return but which are not written. */
  Set<String> computedColumns();

  /** Returns the indexes of the key in {@link #columns}; empty if the table has no key. */
  int[] keyIndexes();

  /** Whether source keys do not identify target rows, so that any change needs a reconcile. */
  boolean requiresFullComparison();

  /** Whether the table can be read as planned before {@link Sink#applySchema}. */
  boolean exists();

  /** Whether more schema changes follow once the rows are reconciled. */
  boolean isProvisional();

  /** Whether a load may call {@link SinkTransaction#commitCheckpoint}. */
  boolean supportsPartialCommit();

  /** Whether equal source and target rows have the same {@link Row#computeDigest}. */
  boolean isByteIdentical();

  /** Returns a string that changes when the table is replaced or altered. Fingerprints hash it. */
  String getSchemaVersion();

  /** Returns rows equal to {@code rows}, converted in advance to relieve the writing thread. */
  default List<Row> prepareRows(List<Row> rows) {
    return rows;
  }

  /** Returns a source row as the target would return it. An inconvertible value equals no other. */
  Key normalizeSourceRow(Row row);

  /** Returns a target row in the form of {@link #normalizeSourceRow}. */
  Key normalizeTargetRow(Row row);

  /** Returns a source or target key in the form in which the target compares keys. */
  Key normalizeKey(Key key);

  default TableName getSourceName() {
    return mapping().getTableName();
  }

  /**
   * Whether the table has no key, and a delete batch may hold whole rows in the form of {@link
   * #toStoredRow}, each of which deletes one equal row.
   */
  default boolean deletesByValue() {
    return false;
  }

  /** Returns a source row, after any steps, with the values that the target has for it. */
  default Key toStoredRow(Row row) {
    return isByteIdentical() ? Key.of(row) : normalizeSourceRow(row);
  }

  /** Returns a target row in the form of {@link #toStoredRow}. */
  default Key toComparableRow(Row row) {
    return isByteIdentical() ? Key.of(row) : normalizeTargetRow(row);
  }

  /** Whether the table gets each logged change. A rejected one is then stored with its values. */
  default boolean getsEveryChange() {
    return mapping().table().hasFlag(Table.Flag.EVERY_CHANGE);
  }

  /** Returns a target row with values that can be written again, as far as the target has them. */
  default Row restoreRow(Row targetRow) {
    return targetRow;
  }

  /** Returns the target tables that this table's foreign keys refer to. */
  default List<TableName> listParents() {
    return List.of();
  }

  /**
   * Returns by how much a load shrinks its batches, for a target that keeps several forms of each
   * row in flight.
   */
  default int getBatchDivisor() {
    return 1;
  }

  /**
   * Whether a later pull can write a parked row again by its key, which a row with an {@link
   * InvalidValue} in another column keeps.
   */
  default boolean retriesRowsByKey() {
    Table table = mapping().table();
    return !requiresFullComparison()
        && !getsEveryChange()
        && !table.hasFlag(Table.Flag.APPEND_ONLY)
        && columns().size() > keyIndexes().length
        && mapping().columns().size() > table.key().size();
  }

  /**
   * Returns the indexes in {@link #columns} of the optional references to this table's own key;
   * empty if it refers to itself in any other way too.
   */
  default List<Integer> listSelfReferenceIndexes() {
    return List.of();
  }
}
