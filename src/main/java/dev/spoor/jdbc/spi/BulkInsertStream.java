package dev.spoor.jdbc.spi;

import dev.spoor.error.DataStoreException;
import dev.spoor.model.Row;
import java.util.List;

/** An open insert statement, such as {@code COPY}. */
public interface BulkInsertStream {
  /** Returns false, and adds no row, if {@code rows} need another statement. */
  boolean addRows(List<Row> rows);

  /**
   * Ends the statement.
   *
   * @throws DataStoreException if the database rejected any row
   */
  void finish();
}
