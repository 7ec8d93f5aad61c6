package dev.spoor.jdbc.spi;

import dev.spoor.error.ErrorCategory;
import dev.spoor.jdbc.JdbcSession;
import dev.spoor.model.ColumnType;
import dev.spoor.model.Row;
import dev.spoor.model.ValueConversionException;
import java.util.List;
import java.util.Optional;

/** Writes rows with an engine's fastest exact method. After a failure, the caller rolls back. */
public interface RowWriter {
  /**
   * Returns {@code value} as a column of type {@code to} stores it.
   *
   * @throws ValueConversionException if the column cannot store it exactly
   */
  Object convertValue(Object value, ColumnType from, ColumnType to);

  /** Inserts {@code rows}, and fails with {@link ErrorCategory#CONFLICT} if a key exists. */
  void insertRows(JdbcSession session, WriteSpec spec, List<Row> rows);

  /** Opens a stream with {@code firstRows}, or returns empty without writing any of them. */
  default Optional<BulkInsertStream> openBulkInsert(
      JdbcSession session, WriteSpec spec, List<Row> firstRows) {
    return Optional.empty();
  }

  /** Inserts each row, or updates the existing row with its key. */
  void upsertRows(JdbcSession session, WriteSpec spec, List<Row> rows);

  /** Whether {@link #upsertRows} can overwrite a row that only shares another unique value. */
  default boolean upsertsOnAnyUnique() {
    return false;
  }

  /** Returns the suffix that makes a select lock its rows until the transaction ends. */
  default String getForUpdateClause() {
    return " for update";
  }

  /** Defers the checks of deferrable constraints, or runs them now if {@code deferred} is false. */
  default void setConstraintsDeferred(JdbcSession session, boolean deferred) {}

  /** Returns the engine's means to delete single rows of a table that has no key. */
  RowLocator getRowLocator();
}
