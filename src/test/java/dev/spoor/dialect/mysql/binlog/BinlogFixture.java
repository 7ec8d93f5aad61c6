package dev.spoor.dialect.mysql.binlog;

import static java.util.stream.Collectors.joining;

import dev.spoor.config.ConnectionUri;
import dev.spoor.context.JobContext;
import dev.spoor.error.ConnectionRole;
import dev.spoor.jdbc.ConnectionPool;
import dev.spoor.jdbc.JdbcSession;
import dev.spoor.jdbc.log.LogHandler;
import dev.spoor.jdbc.log.LogJob;
import dev.spoor.jdbc.log.LogPlan;
import dev.spoor.jdbc.log.LogPlanReport;
import dev.spoor.jdbc.log.LogPosition;
import dev.spoor.jdbc.log.LogReader;
import dev.spoor.jdbc.log.LogSnapshot;
import dev.spoor.jdbc.log.LogTable;
import dev.spoor.jdbc.log.LogTransaction;
import dev.spoor.jdbc.log.PartialRow;
import dev.spoor.jdbc.spi.ReadSpec;
import dev.spoor.model.Row;
import dev.spoor.model.SchemaSnapshot;
import dev.spoor.model.Table;
import dev.spoor.model.TableName;
import dev.spoor.testing.CliFixture;
import dev.spoor.testing.MysqlInstance;
import dev.spoor.testing.TestDatabase;
import java.lang.reflect.Proxy;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HexFormat;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import java.util.stream.IntStream;
import javax.sql.DataSource;

/** A new database on a private server, whose log a test reads through the log SPI. */
final class BinlogFixture implements AutoCloseable {
  /** The options that make a private server start and commit fast. */
  static final String[] FAST_OPTIONS = {
    "--loose-debug-no-sync",
    "--sync-binlog=0",
    "--innodb-flush-log-at-trx-commit=2",
    "--character-set-server=utf8mb4"
  };

  final String database = "db" + UUID.randomUUID().toString().substring(0, 8);
  private final JobContext context = new JobContext();
  private final Connection connection;
  private ConnectionPool pool;
  private LogPlan plan;
  private SchemaSnapshot schema;
  private LogPosition position;

  BinlogFixture(MysqlInstance server) throws SQLException {
    server.execute(buildSetupSql(database));
    connection = server.connect(database);
    useAddress(server.getAddress(database));
  }

  /** Makes later plans take their connections from {@code dataSource}. */
  void useDataSource(DataSource dataSource) {
    useAddress(ConnectionPool.registerSource(context, dataSource, CliFixture.PROJECT_DIRECTORY));
  }

  private void useAddress(String address) {
    pool =
        ConnectionPool.getShared(
            context,
            ConnectionUri.parse(address, CliFixture.PROJECT_DIRECTORY),
            ConnectionRole.SOURCE);
  }

  /** Creates {@code database}, and an owner that may read the log. */
  static String buildSetupSql(String database) {
    return """
        create database %1$s; create user if not exists owner@'127.0.0.1' identified by '%2$s';
        grant all on %1$s.* to owner@'127.0.0.1'; grant replication slave, replication client on *.* to owner@'127.0.0.1'"""
        .formatted(database, TestDatabase.PASSWORD);
  }

  /** Runs statements as root, always on the same connection. */
  void execute(String sql) throws SQLException {
    try (Statement statement = connection.createStatement()) {
      statement.setEscapeProcessing(false);
      statement.execute(sql);
    }
  }

  List<String> queryStrings(String sql) {
    try (JdbcSession session = pool.openSession()) {
      return session.queryStrings(sql);
    }
  }

  /**
   * Plans the tables whose names do not start with "other", without a column named "excluded". The
   * first plan sets the position.
   */
  void planCapture(boolean keepsHistory) {
    LogPlanReport report =
        (LogPlanReport)
            Proxy.newProxyInstance(
                getClass().getClassLoader(),
                new Class<?>[] {LogPlanReport.class},
                (proxy, method, arguments) ->
                    method.getReturnType() == Set.class ? Set.of() : null);
    try (JdbcSession session = pool.openSession()) {
      schema = session.getDialect().getCatalogReader().readSchema(session, Set.of());
      List<LogTable> tables = new ArrayList<>();
      schema.tables().values().stream()
          .filter(table -> !table.name().table().startsWith("other"))
          .forEach(
              table ->
                  tables.add(
                      new LogTable(
                          tables.size(),
                          table,
                          table.columns().stream()
                              .filter(column -> !column.name().equals("excluded"))
                              .toList(),
                          true)));
      LogJob job = new LogJob(pool, "", "", false, keepsHistory, true);
      plan =
          new BinlogSupport().planCapture(session, job, schema, tables, Optional.empty(), report);
    }
    if (position == null) {
      LogSnapshot snapshot = openSnapshot();
      snapshot.session().close();
      position = snapshot.start().get();
    }
  }

  LogSnapshot openSnapshot() {
    return plan.openSnapshot(List.of());
  }

  LogReader openStream() {
    return plan.openStream(position);
  }

  /** Reads the log from the last position to its end with a new reader. */
  Changes readChanges() {
    Changes changes = new Changes();
    try (LogReader reader =
        plan.openRange(position, plan.readEndPosition(), LogPlan.ReadMode.COMPLETE)) {
      reader.readLog(changes);
    }
    return changes;
  }

  /** Returns the rows of {@code table} as the dialect's row reader gives them. */
  List<Row> queryRows(String table) {
    List<Row> rows = new ArrayList<>();
    Table described = schema.findTable(TableName.of(table)).orElseThrow();
    try (JdbcSession session = pool.openSession()) {
      session
          .getDialect()
          .getRowReader()
          .scanRows(session, new ReadSpec(described, described.columns(), ""), rows::add);
    }
    return rows;
  }

  /** Separates the values with {@code |}, and shows a missing one as {@code ?}. */
  static String formatRow(Row row) {
    return row == null
        ? "-"
        : IntStream.range(0, row.values().length)
            .mapToObj(
                i ->
                    !PartialRow.hasValues(row, new int[] {i})
                        ? "?"
                        : row.get(i) instanceof byte[] bytes
                            ? HexFormat.of().formatHex(bytes)
                            : String.valueOf(row.get(i)))
            .collect(joining("|"));
  }

  @Override
  public void close() throws SQLException {
    context.close();
    connection.close();
  }

  /** What one reader passed. */
  final class Changes implements LogHandler {
    final List<String> events = Collections.synchronizedList(new ArrayList<>());
    final List<Row> oldRows = new ArrayList<>();
    final List<Row> newRows = new ArrayList<>();
    final List<LogTransaction> transactions = new ArrayList<>();

    @Override
    public void beginTransaction(LogTransaction transaction) {
      transactions.add(transaction);
    }

    @Override
    public void changeRow(LogTable table, Row before, Row after) {
      events.add(table.table().name() + " " + formatRow(before) + " > " + formatRow(after));
      Optional.ofNullable(before).ifPresent(oldRows::add);
      Optional.ofNullable(after).ifPresent(newRows::add);
    }

    @Override
    public void changeTable(LogTable table, TableEvent event, String reason) {
      events.add(table.table().name() + " " + event);
    }

    @Override
    public void advanceTo(LogPosition next) {
      position = next;
    }
  }
}
