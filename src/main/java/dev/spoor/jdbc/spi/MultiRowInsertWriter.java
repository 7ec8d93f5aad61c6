package dev.spoor.jdbc.spi;

import dev.spoor.jdbc.JdbcSession;
import dev.spoor.jdbc.SqlFragment;
import dev.spoor.model.Row;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A writer for engines whose fastest write is a prepared multi-row insert. */
public abstract class MultiRowInsertWriter implements RowWriter {
  private static final int MAX_PARAMETERS = 30_000;
  private static final int MAX_ROWS = 1024;

  /** Returns the keywords before {@code into}. */
  protected abstract String getInsertKeyword();

  /** Returns the clause after the values that turns the insert into an upsert. */
  protected abstract String buildUpsertClause(JdbcSession session, WriteSpec spec);

  @Override
  public void insertRows(JdbcSession session, WriteSpec spec, List<Row> rows) {
    spec.expandConstants(rows, (fullSpec, fullRows) -> writeRows(session, fullSpec, fullRows, ""));
  }

  @Override
  public void upsertRows(JdbcSession session, WriteSpec spec, List<Row> rows) {
    spec.expandConstants(
        rows,
        (fullSpec, fullRows) ->
            writeRows(session, fullSpec, fullRows, buildUpsertClause(session, fullSpec)));
  }

  protected void writeRows(JdbcSession session, WriteSpec spec, List<Row> rows, String suffix) {
    int columnCount = spec.columns().size();
    String prefix = getInsertKeyword() + " " + spec.buildInsertClause(session) + " values ";
    String tuple = "(" + "?,".repeat(columnCount - 1) + "?)";
    for (int offset = 0; offset < rows.size(); ) {
      // Powers of two, so that a table needs few prepared statements.
      int rowCount =
          Integer.highestOneBit(
              Math.min(rows.size() - offset, Math.min(MAX_ROWS, MAX_PARAMETERS / columnCount)));
      List<@Nullable Object> values = new ArrayList<>(rowCount * columnCount);
      rows.subList(offset, offset + rowCount)
          .forEach(row -> Collections.addAll(values, row.values()));
      session.execute(
          new SqlFragment(prefix + (tuple + ",").repeat(rowCount - 1) + tuple + suffix, values));
      offset += rowCount;
    }
  }
}
