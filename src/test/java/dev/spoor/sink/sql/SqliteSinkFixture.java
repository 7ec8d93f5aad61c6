package dev.spoor.sink.sql;

import dev.spoor.config.ConnectionUri;
import dev.spoor.config.JobConfig;
import dev.spoor.context.JobContext;
import dev.spoor.error.ConnectionRole;
import dev.spoor.jdbc.ConnectionPool;
import dev.spoor.jdbc.JdbcSession;
import dev.spoor.model.Column;
import dev.spoor.model.DeletePolicy;
import dev.spoor.model.SchemaSnapshot;
import dev.spoor.model.Table;
import dev.spoor.model.TableMapping;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;

/** A sink on a temporary SQLite file, and a second file that defines the source tables. */
final class SqliteSinkFixture implements AutoCloseable {
  private final JobContext context = new JobContext();
  final ConnectionPool source;
  final ConnectionPool target;
  final SqlSink sink;

  SqliteSinkFixture(Path directory) {
    source = createDatabase(directory, ConnectionRole.SOURCE);
    target = createDatabase(directory, ConnectionRole.TARGET);
    sink = new SqlSink(JobConfig.forAddresses(source.getAddress(), target.getAddress()), target);
    sink.getStateStore().registerJob("pairing", "{}", false);
  }

  private ConnectionPool createDatabase(Path directory, ConnectionRole role) {
    ConnectionUri uri = ConnectionUri.parse("sqlite:" + role + ".db", directory);
    ConnectionPool pool = ConnectionPool.getShared(context, uri, role);
    pool.getDatabaseFile().orElseThrow().createFile();
    return pool;
  }

  /** Executes the statements in {@code script}, which are separated by semicolons. */
  static void executeScript(ConnectionPool pool, String script) {
    try (JdbcSession session = pool.openSession()) {
      Stream.of(script.split(";", -1)).forEach(session::execute);
    }
  }

  /** Plans every source table under its own name and with its own column names. */
  SqlSinkPlan planSchema(boolean adopt) {
    List<TableMapping> mappings = new ArrayList<>();
    try (JdbcSession session = source.openSession()) {
      SchemaSnapshot schema = source.getDialect().getCatalogReader().readSchema(session, Set.of());
      for (Table table : schema.tables().values()) {
        List<String> names = Column.listNames(table.columns());
        mappings.add(
            new TableMapping(
                table, table.columns(), names, table.name(), "", new DeletePolicy.Apply(), "test"));
      }
    }
    return sink.planSchema(mappings, adopt);
  }

  @Override
  public void close() {
    context.close();
  }
}
