package dev.spoor.state.sql;

import static java.util.stream.Collectors.joining;

import dev.spoor.jdbc.JdbcSession;
import dev.spoor.jdbc.SqlFragment;
import dev.spoor.jdbc.spi.ReadSpec;
import dev.spoor.jdbc.spi.RowReader;
import dev.spoor.model.Key;
import dev.spoor.model.Row;
import dev.spoor.model.ValueFormatter;
import dev.spoor.state.RejectedRow;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.time.Instant;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;

/** {@code spoor_parked}: the keys of the rows that the target rejected, with the reasons. */
public record SqlRejectedRowStore(JdbcSession session) {
  /**
   * One rejected row of the target table named {@code table}.
   *
   * @param id the digest of the row's normalized key, or of the row if it has no key
   * @param encodedKey the key to retry, a result of {@link #encodeRow}, or empty if only a
   *     reconcile can retry the row
   */
  public record Entry(String table, long id, String displayKey, String encodedKey, String reason) {
    private Row toRow(long sinceMillis) {
      String reasonLine = ValueFormatter.toSingleLine(reason);
      return Row.of(new Object[] {table, id, displayKey, encodedKey, reasonLine, sinceMillis});
    }
  }

  /** Starts a stored row. No encoded key has this character. */
  private static final String ROW_PREFIX = ":";

  private static final String SELECT_ROWS =
      "select pk, reason, since_ms from spoor_parked where name = ? order by since_ms, pk";

  private static final String ROW_CONDITION =
      " from spoor_parked where name = ? and packed_pk like ? limit ";

  /** Encodes a row that no key identifies. {@code format} is an alphanumeric id of its columns. */
  public static String encodeRow(String format, Row row) {
    return ROW_PREFIX + format + Key.of(row).encode();
  }

  public boolean hasRows(String table, String format) {
    return !session
        .queryStrings("select 1" + ROW_CONDITION + 1, table, ROW_PREFIX + format + "%")
        .isEmpty();
  }

  /**
   * Returns at most {@code limit} rows that were encoded with {@code format}, and deletes their
   * entries.
   */
  public List<Row> takeRows(String table, String format, int limit) {
    String prefix = ROW_PREFIX + format;
    Map<Long, Row> rowsById = new HashMap<>();
    session.forEachRow(
        SqlFragment.of("select id, packed_pk" + ROW_CONDITION + limit, table, prefix + "%"),
        row ->
            rowsById.put(
                row.getLong(1),
                Row.of(Key.decode(row.getString(2).substring(prefix.length())).values())));
    if (!rowsById.isEmpty()) {
      deleteEntries(table, rowsById.keySet());
    }
    return List.copyOf(rowsById.values());
  }

  public void saveEntries(Collection<Entry> entries) {
    long nowMillis = session.getPool().getContext().getClock().now().toEpochMilli();
    List<Row> rows = entries.stream().map(entry -> entry.toRow(nowMillis)).toList();
    StateSchema.upsertRows(session, StateSchema.REJECTED_ROWS, rows);
  }

  /** Returns the number of deleted entries. */
  public int deleteEntries(String table, Collection<Long> ids) {
    return session.execute(
        SqlFragment.of(
            "delete from spoor_parked where name = ? and id in " + formatIds(ids), table));
  }

  public void deleteAllEntries(String table) {
    session.execute(SqlFragment.of("delete from spoor_parked where name = ?", table));
  }

  public long countEntries(String table) {
    return Long.parseLong(
        session.queryString("select count(*) from spoor_parked where name = ?", table));
  }

  public void readKeys(String table, Consumer<Key> consumer) {
    ReadSpec readSpec =
        new ReadSpec(
            StateSchema.REJECTED_ROWS,
            List.of(StateSchema.REJECTED_ROWS.getColumn("packed_pk")),
            "packed_pk <> '' and packed_pk not like '"
                + ROW_PREFIX
                + "%' and name = "
                + session.quoteLiteral(table));
    RowReader reader = session.getDialect().getRowReader();
    reader.scanRows(
        session, readSpec, row -> consumer.accept(Key.decode(String.valueOf(row.get(0)))));
  }

  /**
   * Returns at most {@code limit} keys whose reason starts with {@code prefix}, and removes that
   * prefix.
   */
  public List<Key> takeKeys(String table, String prefix, int limit) {
    String query =
        "select id, packed_pk from spoor_parked where name = ? and packed_pk <> '' and reason like ? limit "
            + limit;
    Map<Long, Key> keysById = new HashMap<>();
    session.forEachRow(
        SqlFragment.of(query, table, prefix + "%"),
        row -> keysById.put(row.getLong(1), Key.decode(row.getString(2))));
    if (!keysById.isEmpty()) {
      String update =
          "update spoor_parked set reason = substr(reason, %d) where name = ? and id in %s";
      session.execute(
          SqlFragment.of(
              update.formatted(prefix.length() + 1, formatIds(keysById.keySet())), table));
    }
    return List.copyOf(keysById.values());
  }

  private static String formatIds(Collection<Long> ids) {
    return ids.stream().map(String::valueOf).collect(joining(",", "(", ")"));
  }

  List<RejectedRow> listRejectedRows(String table, int limit) {
    return session.queryList(
        SqlFragment.of(SELECT_ROWS + " limit " + limit, table), SqlRejectedRowStore::mapRow);
  }

  void readRows(String table, Consumer<RejectedRow> consumer) {
    session.forEachRow(SqlFragment.of(SELECT_ROWS, table), row -> consumer.accept(mapRow(row)));
  }

  private static RejectedRow mapRow(ResultSet row) throws SQLException {
    return new RejectedRow(
        row.getString(1), row.getString(2), Instant.ofEpochMilli(row.getLong(3)));
  }
}
