package dev.spoor.sink.sql;

import dev.spoor.error.DataStoreException;
import dev.spoor.error.StalePlanException;
import dev.spoor.jdbc.JdbcSession;
import dev.spoor.jdbc.spi.BulkInsertStream;
import dev.spoor.jdbc.spi.RowWriter;
import dev.spoor.model.Batch;
import dev.spoor.model.Row;
import dev.spoor.model.ValueConversionException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;

/**
 * Streams the batches of a load in one statement per checkpoint, so that the target is never idle.
 * It keeps no rows, so it cannot identify a rejected row: the load then restarts from its last
 * checkpoint, batch by batch.
 */
final class BulkLoader {
  private final JdbcSession session;
  private final AtomicBoolean bulkLoadFailed;
  private @Nullable BulkInsertStream stream;
  private @Nullable SqlTargetTable streamTable;

  /** {@code bulkLoadFailed} outlives the transaction, and disables bulk loads once it is set. */
  BulkLoader(JdbcSession session, AtomicBoolean bulkLoadFailed) {
    this.session = session;
    this.bulkLoadFailed = bulkLoadFailed;
  }

  /** Returns false if the caller must write {@code batch} with a {@link TableWriter}. */
  boolean offerBatch(SqlTargetTable table, Batch batch) {
    if (batch.getLastLoadedKey() == null || bulkLoadFailed.get() || table.triggers().present()) {
      return false;
    }
    List<Row> convertedRows = new ArrayList<>(batch.size());
    try {
      batch.getRows().forEach(row -> convertedRows.add(table.convertRow(row)));
    } catch (ValueConversionException e) {
      return false;
    }
    if (stream == null || !table.equals(streamTable) || !stream.addRows(convertedRows)) {
      RowWriter writer = session.getDialect().getRowWriter();
      Optional<BulkInsertStream> newStream =
          writer.openBulkInsert(session, table.writeSpec(), convertedRows);
      newStream.ifPresent(
          openStream -> session.setOpenStatement(() -> finishStream(openStream, table)));
      stream = newStream.orElse(null);
      streamTable = table;
    }
    return stream != null;
  }

  private void finishStream(BulkInsertStream openStream, SqlTargetTable table) {
    stream = null;
    try {
      openStream.finish();
    } catch (DataStoreException e) {
      if (!e.getCategory().isRowError()) {
        throw e.attributeTo(table.getSourceName().toString());
      }
      bulkLoadFailed.set(true);
      throw new StalePlanException.RowRejected("the target rejected a row of a load");
    }
  }
}
