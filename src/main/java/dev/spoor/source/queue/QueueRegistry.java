package dev.spoor.source.queue;

import static java.util.stream.Collectors.toMap;

import dev.spoor.error.ConfigurationException;
import dev.spoor.error.StalePlanException;
import dev.spoor.jdbc.JdbcSession;
import dev.spoor.jdbc.SqlFragment;
import dev.spoor.jdbc.spi.DdlGenerator;
import dev.spoor.jdbc.spi.WriteSpec;
import dev.spoor.model.Column;
import dev.spoor.model.ColumnType;
import dev.spoor.model.Offset;
import dev.spoor.model.Row;
import dev.spoor.model.RowCodec;
import dev.spoor.model.Table;
import dev.spoor.model.TableName;
import dev.spoor.model.TypeCategory;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;

/**
 * The source's table {@code spoor_queues}: each queue's pairing id and acknowledged offset. A row
 * whose {@code queue} is {@code QUEUE/KEY} is a table record of {@link TableIdentities}, and one
 * that starts with a slash belongs to {@link ImageLayouts}.
 */
final class QueueRegistry {
  static final String TABLE = "spoor_queues";

  /**
   * With {@code pull} in the key, a lookup skips the row versions that an open transaction retains.
   */
  static final String CREATE_SQL =
      """
      create table spoor_queues (
        queue varchar(63) not null,
        pairing varchar(36) not null,
        format integer not null,
        pull bigint not null,
        mark varchar(100) not null,
        primary key (queue, pull))""";

  private static final int FORMAT_VERSION = 1;

  record Entry(String queue, String pairingId, Offset acknowledged) {}

  private QueueRegistry() {}

  static List<Entry> listEntries(JdbcSession session) {
    return session.getDialect().getCatalogReader().hasTable(session, TABLE)
        ? queryEntries(session, SqlFragment.of(" where queue not like '%/%'"))
        : List.of();
  }

  /** Takes one primary key lookup if the entry's pull number is {@code expectedPull}. */
  static Optional<Entry> findEntry(JdbcSession session, String queue, long expectedPull) {
    return queryEntries(
            session, SqlFragment.of(" where queue = ? and pull = ?", queue, expectedPull))
        .stream()
        .findFirst()
        .or(
            () ->
                queryEntries(session, SqlFragment.of(" where queue = ?", queue)).stream()
                    .findFirst());
  }

  static void addEntry(JdbcSession session, String queue, String pairingId, Offset offset) {
    Optional<String> owner = findEntry(session, queue, 0).map(Entry::pairingId);
    if (owner.isPresent()) {
      if (owner.get().equals(pairingId)) {
        return;
      }
      throw new StalePlanException.LockLost("another job has just taken the queue " + queue);
    }
    insertRow(session, queue, pairingId, QueueOffset.stripRanges(offset));
  }

  static void insertRow(JdbcSession session, String name, String pairingId, Offset offset) {
    String sql = "insert into spoor_queues values (?, ?, ?, ?, ?)";
    session.execute(
        SqlFragment.of(sql, name, pairingId, FORMAT_VERSION, offset.pullNumber(), offset.value()));
  }

  static void resetOffset(JdbcSession session, String pairingId, Offset offset) {
    session.execute(
        SqlFragment.of(
            "update spoor_queues set pull = ?, mark = ? where pairing = ?",
            offset.pullNumber(),
            QueueOffset.stripRanges(offset).value(),
            pairingId));
  }

  /**
   * Acknowledges {@code offset}, but never moves backwards: a process that was suspended before its
   * cleanup may resume after later pulls.
   *
   * @param condition false if the source has lost the pull's events since the pull's snapshot
   * @return whether {@code offset} was acknowledged
   */
  static boolean advanceOffset(
      JdbcSession session,
      String queue,
      String pairingId,
      Offset from,
      Offset offset,
      SqlFragment condition) {
    String sql =
        "update spoor_queues set pull = ?, mark = ? where queue = ? and pairing = ? and pull between ? and ? and ";
    long pull = offset.pullNumber();
    String value = QueueOffset.stripRanges(offset).value();
    List<@Nullable Object> values =
        new ArrayList<>(List.of(pull, value, queue, pairingId, from.pullNumber(), pull));
    values.addAll(condition.values());
    return session.execute(new SqlFragment(sql + condition.text(), values)) > 0;
  }

  static void deleteEntry(JdbcSession session, String queue) {
    session.execute(SqlFragment.of("delete from spoor_queues where queue = ?", queue));
    readTableRecords(session, queue)
        .keySet()
        .forEach(key -> deleteTableRecord(session, queue, key));
    ImageLayouts.loadLayouts(session, queue)
        .keySet()
        .forEach(id -> ImageLayouts.deleteLayout(session, queue, id));
  }

  /** Returns the table records of {@code queue} by key. */
  static Map<String, String> readTableRecords(JdbcSession session, String queue) {
    String prefix = queue + "/";
    return queryEntries(session, SqlFragment.of(" where queue like ?", prefix + "%")).stream()
        .filter(row -> row.queue().startsWith(prefix))
        .collect(
            toMap(
                row -> row.queue().substring(prefix.length()), row -> row.acknowledged().value()));
  }

  static void saveTableRecords(JdbcSession session, String queue, Map<String, String> records) {
    List<Row> rows = new ArrayList<>();
    for (String key : new TreeSet<>(records.keySet())) {
      String name = queue + "/" + key;
      Object[] values = {
        name, RowCodec.hashText(name), (long) FORMAT_VERSION, 0L, records.get(key)
      };
      rows.add(Row.of(values));
    }
    if (!rows.isEmpty()) {
      WriteSpec spec = WriteSpec.forAllColumns(describeTable(session));
      session.getDialect().getRowWriter().upsertRows(session, spec, rows);
    }
  }

  static void deleteTableRecord(JdbcSession session, String queue, String key) {
    session.execute(SqlFragment.of("delete from spoor_queues where queue = ?", queue + "/" + key));
  }

  private static Table describeTable(JdbcSession session) {
    ColumnType text = ColumnType.of(TypeCategory.TEXT, 100, 0);
    ColumnType number = ColumnType.of(TypeCategory.INTEGER);
    Table table =
        Table.of(
            TableName.of(TABLE),
            List.of(
                Column.of("queue", text),
                Column.of("pairing", text),
                Column.of("format", number),
                Column.of("pull", number),
                Column.of("mark", text)),
            List.of("queue", "pull"));
    DdlGenerator ddlGenerator = session.getDialect().getDdlGenerator();
    return table.withColumns(
        table.columns().stream()
            .map(column -> column.withType(ddlGenerator.chooseType(column.type(), table, false)))
            .toList());
  }

  private static List<Entry> queryEntries(JdbcSession session, SqlFragment where) {
    return session.queryList(
        where.wrap("select queue, pairing, format, pull, mark from spoor_queues", ""),
        row -> {
          if (row.getInt(3) > FORMAT_VERSION) {
            throw new ConfigurationException(
                row.getString(1) + " has format " + row.getInt(3) + ", from a newer spoor",
                "Upgrade this installation of spoor.");
          }
          return new Entry(
              row.getString(1), row.getString(2), new Offset(row.getLong(4), row.getString(5)));
        });
  }
}
