package dev.spoor.sink;

import dev.spoor.model.Column;
import java.util.List;

/** Rows do not fit a target table. The pull is repeated after {@link Sink#widenSchema}. */
public final class SchemaChangeRequiredException extends RuntimeException {
  private static final long serialVersionUID = 1;

  private final transient TargetTable targetTable;
  private final transient List<Column> columns;

  /** {@code columns} are to be added or widened; an empty list means that steps generate keys. */
  public SchemaChangeRequiredException(TargetTable targetTable, List<Column> columns) {
    super(
        targetTable.name()
            + (columns.isEmpty()
                ? " gets keys from the steps, so each change compares the whole table"
                : " needs new or wider columns for "
                    + String.join(", ", Column.listNames(columns))),
        null,
        false,
        false);
    this.targetTable = targetTable;
    this.columns = columns;
  }

  public TargetTable getTable() {
    return targetTable;
  }

  public List<Column> getColumns() {
    return columns;
  }
}
