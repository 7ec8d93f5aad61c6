package dev.spoor.state.sql;

import dev.spoor.config.JobConfig;
import dev.spoor.error.DataStoreException;
import dev.spoor.jdbc.ConnectionPool;
import dev.spoor.jdbc.JdbcSession;
import dev.spoor.jdbc.spi.DdlGenerator;
import dev.spoor.jdbc.spi.Dialect;
import dev.spoor.jdbc.spi.WriteSpec;
import dev.spoor.model.Column;
import dev.spoor.model.ColumnType;
import dev.spoor.model.Row;
import dev.spoor.model.Table;
import dev.spoor.model.TableName;
import dev.spoor.model.TypeCategory;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/**
 * The definitions of spoor's tables in a SQL target. Their names and columns are a stored format.
 */
public final class StateSchema {
  public static final Table PULLS =
      Table.of(
          TableName.of("pulls"),
          List.of(
              Column.of("job_id", ColumnType.of(TypeCategory.TEXT, 200, 0)),
              Column.of("commit_hash", ColumnType.of(TypeCategory.TEXT, 64, 0)),
              Column.of("pulled_at", ColumnType.of(TypeCategory.INSTANT))),
          List.of("job_id", "commit_hash"));
  static final Table JOBS =
      defineTable(
          "spoor_jobs",
          1,
          "job:n pairing:n format:i paired:i turn:i pull:i mark:t options:t caught_up_ms:i error:t");
  static final Table TABLES =
      defineTable(
          "spoor_tables",
          1,
          "name:n job:n source:t made:i shape:t fingerprint:t resume:t loaded:i parked:i");
  static final Table REJECTED_ROWS =
      defineTable("spoor_parked", 2, "name:n id:i pk:t packed_pk:t reason:t since_ms:i");
  static final Table NOTIFICATIONS =
      defineTable("spoor_notices", 3, "job:n at_ms:i turn:i notice:t");
  static final Table REPLICAS =
      defineTable(
          "spoor_replicas",
          2,
          "job:n mark:n process:t slot:i fit:i holds:i joined_ms:i renewed_ms:i");
  static final Table ALERTS =
      defineTable("spoor_alerts", 3, "job:n type:n source:n row_count:i message:t");
  static final Table LINEAGE = defineTable("spoor_lineage", 1, "job:n lineage:t");

  static final Table OFFSETS =
      defineTable("spoor_offsets", 3, "job:n topic:p part:i next_offset:i detail:t");
  static final Table KEYS = defineTable("spoor_keys", 3, "job:n topic:p id:i at_ms:i entry:t");

  static final Table UNCONFIRMED =
      defineTable("spoor_unconfirmed", 2, "job:n id:i name:n packed_row:t failed_ms:i due_ms:i");

  private StateSchema() {}

  /** Returns the tables that {@code job} needs, in creation order. */
  public static List<Table> listTables(JobConfig job) {
    return Stream.of(
            PULLS,
            KEYS,
            OFFSETS,
            UNCONFIRMED,
            TABLES,
            REJECTED_ROWS,
            NOTIFICATIONS,
            REPLICAS,
            ALERTS,
            LINEAGE,
            JOBS)
        .skip(job.capture().usesPullsTable() ? 0 : 1)
        .filter(table -> job.source().isKafka() || !List.of(KEYS, OFFSETS).contains(table))
        .filter(table -> job.target().endpoint().isPresent() || !table.equals(UNCONFIRMED))
        .toList();
  }

  /**
   * In {@code columnSpecs}, {@code :i} is an integer, {@code :n} a name, {@code :p} a topic and
   * {@code :t} text.
   */
  private static Table defineTable(String name, int keyLength, String columnSpecs) {
    List<Column> columns = new ArrayList<>();
    for (String spec : columnSpecs.split(" ", -1)) {
      TypeCategory category = spec.endsWith(":i") ? TypeCategory.INTEGER : TypeCategory.TEXT;
      int maxLength = spec.endsWith(":n") ? 200 : spec.endsWith(":p") ? 249 : 0;
      ColumnType type =
          maxLength > 0 ? ColumnType.of(category, maxLength, 0) : ColumnType.of(category);
      columns.add(Column.of(spec.substring(0, spec.length() - 2), type));
    }
    return Table.of(TableName.of(name), columns, Column.listNames(columns).subList(0, keyLength));
  }

  public static Table withDialectTypes(JdbcSession session, Table table) {
    DdlGenerator ddl = session.getDialect().getDdlGenerator();
    return table.withColumns(
        table.columns().stream()
            .map(c -> c.withType(ddl.chooseType(c.type(), table, table.key().contains(c.name()))))
            .toList());
  }

  public static List<String> buildCreateTable(JdbcSession session, Table table) {
    DdlGenerator ddl = session.getDialect().getDdlGenerator();
    return ddl.buildCreateTable(session, withDialectTypes(session, table));
  }

  static boolean hasTable(JdbcSession session, Table table) {
    return session.getDialect().getCatalogReader().hasTable(session, table.name().table());
  }

  /** Creates {@code table} if absent. Another job may be creating it concurrently. */
  public static void createTable(ConnectionPool pool, Table table) {
    try (JdbcSession session = pool.openSession()) {
      try {
        if (!hasTable(session, table)) {
          pool.executeDdl(List.of(buildCreateTable(session, table)));
        }
      } catch (DataStoreException e) {
        if (!hasTable(session, table)) {
          throw e;
        }
      }
    }
  }

  static void upsertRows(JdbcSession session, Table table, List<Row> rows) {
    if (!rows.isEmpty()) {
      WriteSpec writeSpec = WriteSpec.forAllColumns(withDialectTypes(session, table));
      session.getDialect().getRowWriter().upsertRows(session, writeSpec, rows);
    }
  }

  /** Upserts one row in a transaction of its own. */
  static void saveRow(ConnectionPool pool, Table table, Object... values) {
    try (JdbcSession session = pool.beginTransaction(Dialect.TransactionMode.WRITE, List.of())) {
      upsertRows(session, table, List.of(Row.of(values)));
      session.commit();
    }
  }
}
