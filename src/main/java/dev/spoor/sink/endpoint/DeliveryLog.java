package dev.spoor.sink.endpoint;

import static java.util.Objects.requireNonNull;

import dev.spoor.jdbc.JdbcSession;
import dev.spoor.jdbc.SqlFragment;
import dev.spoor.model.Column;
import dev.spoor.model.ColumnType;
import dev.spoor.model.Key;
import dev.spoor.model.Operation;
import dev.spoor.model.Table;
import dev.spoor.model.TableName;
import dev.spoor.model.TypeCategory;
import dev.spoor.state.sql.UnconfirmedEventStore;
import java.io.ByteArrayOutputStream;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;

/**
 * {@code spoor_deliveries}: the keys of each batch, committed before the batch is sent. An endpoint
 * cannot roll back, so after a failed pull these are the keys whose state in it is unknown.
 *
 * <p>An entry's position is that of its events. The latest entry stays, without keys, so that
 * positions keep rising.
 */
record DeliveryLog(JdbcSession session, String job) {
  static final Table TABLE =
      Table.of(
          TableName.of("spoor_deliveries"),
          List.of(
              Column.of("job", ColumnType.of(TypeCategory.TEXT, 200, 0)),
              Column.of("batch_position", ColumnType.of(TypeCategory.INTEGER)),
              Column.of("name", ColumnType.of(TypeCategory.TEXT, 200, 0)),
              Column.of("packed_keys", ColumnType.of(TypeCategory.BINARY))),
          List.of("job", "batch_position"));

  /** The name in the only entry after a completed pull. */
  static final String COMPLETE = "complete";

  /** The name in an entry without keys, of a pull that has not completed. */
  static final String INCOMPLETE = "incomplete";

  /** The key of an entry's last row, whose payload has the hashes of the others. */
  private static final Key HASHES_KEY = new Key();

  /** {@code name} is a table's registered name, {@link #COMPLETE} or {@link #INCOMPLETE}. */
  record Entry(long position, String name) {
    /** Whether the source's log no longer has the changes of this entry. */
    boolean hasLostChanges() {
      return position < 0;
    }
  }

  /** Returns the entries in the order of their positions. */
  List<Entry> listEntries() {
    String sql = "select batch_position, name from spoor_deliveries where job = ? order by 1";
    return session.queryList(
        SqlFragment.of(sql, job), row -> new Entry(row.getLong(1), row.getString(2)));
  }

  /** Returns the events of {@code entry}. A delete has {@link StoredRow#UNKNOWN_HASH}. */
  List<StoredRow> readRows(Entry entry) {
    String sql = "select packed_keys from spoor_deliveries where job = ? and batch_position = ?";
    List<StoredRow> rows = new ArrayList<>();
    session.forEachRow(
        SqlFragment.of(sql, job, entry.position()),
        row -> {
          for (ByteBuffer in = ByteBuffer.wrap(row.getBytes(1)); in.hasRemaining(); ) {
            rows.add(StoredRow.decodeRow(in, StoredRow.UNKNOWN_HASH));
          }
        });
    if (rows.isEmpty() || !rows.get(rows.size() - 1).key().equals(HASHES_KEY)) {
      return rows;
    }
    ByteBuffer hashes =
        ByteBuffer.wrap((byte[]) requireNonNull(rows.remove(rows.size() - 1).payload().get(0)));
    rows.replaceAll(row -> row.withHash(hashes.getLong()));
    return rows;
  }

  void addEntry(long position, String name, Operation operation, List<StoredRow> rows) {
    ByteArrayOutputStream keys = new ByteArrayOutputStream();
    rows.forEach(row -> keys.writeBytes(row.encodeKeyAndPayload()));
    if (operation != Operation.DELETE) {
      ByteBuffer hashes = ByteBuffer.allocate(rows.size() * Long.BYTES);
      rows.forEach(row -> hashes.putLong(row.hash()));
      keys.writeBytes(
          new StoredRow(HASHES_KEY, StoredRow.UNKNOWN_HASH, new Key((Object) hashes.array()))
              .encodeKeyAndPayload());
    }
    insertEntry(position, name, keys.toByteArray());
  }

  private void insertEntry(long position, String name, byte[] keys) {
    session.execute(
        SqlFragment.of(
            "insert into spoor_deliveries values (?, ?, ?, ?)", job, position, name, keys));
  }

  /** Replaces all entries with one that has no keys. */
  void resetEntries(long position, String name) {
    deleteEntries();
    insertEntry(position, name, new byte[0]);
  }

  /** Keeps the positions of the entries of the table registered as {@code name}. */
  void deleteKeys(String name) {
    String sql = "update spoor_deliveries set name = ? where job = ? and name = ?";
    session.execute(SqlFragment.of(sql, INCOMPLETE, job, name));
    new UnconfirmedEventStore(session, job).deleteEvents(name);
  }

  void deleteEntries() {
    session.execute(SqlFragment.of("delete from spoor_deliveries where job = ?", job));
  }

  void deleteEntriesBefore(long position) {
    session.execute(
        SqlFragment.of(
            "delete from spoor_deliveries where job = ? and batch_position < ?", job, position));
  }
}
