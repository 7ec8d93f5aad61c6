package dev.spoor.dialect.postgres;

import dev.spoor.context.Futures;
import dev.spoor.error.DataStoreException;
import dev.spoor.jdbc.ConnectionPool;
import dev.spoor.jdbc.JdbcSession;
import dev.spoor.jdbc.definition.DefinitionWriter.Alteration;
import dev.spoor.jdbc.definition.SchemaObject;
import dev.spoor.jdbc.definition.SchemaObject.Kind;
import dev.spoor.jdbc.spi.Dialect;
import java.util.List;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.ConcurrentLinkedQueue;

/** Builds a large table's indexes side by side, since much of each build runs on one core. */
record PostgresIndexBuilder(ConnectionPool pool) {
  private static final String CREATE_INDEX = "create index ";
  private static final int MIN_ROW_COUNT = 100_000;
  private static final int MAX_CONNECTIONS = 4;

  /** An index may depend on these, or be built again because of them. */
  private static final Set<Kind> PRECEDING_KINDS =
      Set.of(Kind.PREREQUISITE, Kind.TYPE, Kind.COLLATION, Kind.GENERATED_COLUMN);

  /**
   * Tries the non-unique indexes among {@code statements}, each in a transaction of its own.
   *
   * @return {@code statements}, edited to skip the indexes that now exist
   */
  List<String> prebuildIndexes(Alteration alteration, List<String> statements) {
    Queue<String> indexes = new ConcurrentLinkedQueue<>();
    statements.stream().filter(sql -> sql.startsWith(CREATE_INDEX)).forEach(indexes::add);
    if (alteration.table().estimatedRowCount() < MIN_ROW_COUNT
        || !alteration.dropped().isEmpty()
        || alteration.added().stream()
            .map(SchemaObject::kind)
            .anyMatch(PRECEDING_KINDS::contains)) {
      return statements;
    } else if (indexes.size() > 1) {
      runWorkers(indexes, Math.min(MAX_CONNECTIONS, indexes.size()));
    }
    // After a failure, the caller repeats parts of the alteration.
    return statements.stream()
        .map(sql -> sql.replaceFirst("^" + CREATE_INDEX, CREATE_INDEX + "if not exists "))
        .toList();
  }

  private void runWorkers(Queue<String> indexes, int workerCount) {
    if (workerCount > 0) {
      Futures.runConcurrently(
          pool.getContext().getExecutor(),
          () -> buildIndexes(indexes),
          () -> runWorkers(indexes, workerCount - 1));
    }
  }

  private void buildIndexes(Queue<String> indexes) {
    for (String sql = indexes.poll(); sql != null; sql = indexes.poll()) {
      try (JdbcSession session = pool.beginTransaction(Dialect.TransactionMode.DDL, List.of())) {
        session.execute(sql);
        session.commit();
      } catch (DataStoreException e) {
        // The caller's transaction repeats the statement, and reports its failure.
        return;
      }
    }
  }
}
