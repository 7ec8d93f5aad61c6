package dev.spoor.dialect.postgres;

import dev.spoor.error.DataStoreException;
import dev.spoor.jdbc.ConnectionPool;
import dev.spoor.jdbc.JdbcSession;
import dev.spoor.jdbc.spi.BulkInsertStream;
import dev.spoor.jdbc.spi.WriteSpec;
import dev.spoor.model.Column;
import dev.spoor.model.Row;
import java.io.IOException;
import java.sql.SQLException;
import java.util.List;
import org.postgresql.PGConnection;
import org.postgresql.copy.PGCopyOutputStream;

/** One {@code COPY FROM STDIN}: in the binary format if its first rows are, otherwise in text. */
final class CopyInStream implements BulkInsertStream {
  private static final int SMALL_BUFFER_BYTES = 4 << 10;
  private static final int LARGE_BUFFER_BYTES = 64 << 10;

  private final ConnectionPool pool;
  private final WriteSpec spec;
  private final boolean binary;
  private final PGCopyOutputStream out;

  CopyInStream(JdbcSession session, WriteSpec spec, List<Row> firstRows) {
    this.pool = session.getPool();
    this.spec = spec;
    this.binary = BinaryCopyRow.findCodecs(spec, firstRows).isPresent();
    String table = session.quote(spec.table().name());
    String columns = session.quote(Column.listNames(spec.columns()));
    String sql =
        "copy %s (%s) from stdin%s".formatted(table, columns, binary ? " (format binary)" : "");
    int bufferBytes = firstRows.size() > 64 ? LARGE_BUFFER_BYTES : SMALL_BUFFER_BYTES;
    this.out =
        session.withConnection(
            connection ->
                new PGCopyOutputStream(connection.unwrap(PGConnection.class), sql, bufferBytes));
    if (binary) {
      writeBytes(BinaryCopyRow.HEADER);
    }
    writeRows(firstRows);
  }

  @Override
  public boolean addRows(List<Row> rows) {
    if (binary && BinaryCopyRow.findCodecs(spec, rows).isEmpty()) {
      return false;
    }
    writeRows(rows);
    return true;
  }

  @Override
  public void finish() {
    if (binary) {
      writeBytes(BinaryCopyRow.TRAILER);
    }
    try {
      out.close();
    } catch (IOException e) {
      throw translateError(e);
    }
  }

  private void writeRows(List<Row> rows) {
    for (Row row : rows) {
      writeBytes(binary ? ((BinaryCopyRow) row).tuple : TextCopyRow.encodeLine(row));
    }
  }

  private void writeBytes(byte[] bytes) {
    try {
      out.write(bytes);
    } catch (IOException e) {
      throw translateError(e);
    }
  }

  private DataStoreException translateError(IOException e) {
    return pool.translateError(
        e.getCause() instanceof SQLException cause ? cause : new SQLException(e));
  }
}
