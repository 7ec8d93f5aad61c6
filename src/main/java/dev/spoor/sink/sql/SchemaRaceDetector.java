package dev.spoor.sink.sql;

import dev.spoor.config.TargetOptions;
import dev.spoor.error.DataStoreException;
import dev.spoor.jdbc.ConnectionPool;
import dev.spoor.jdbc.JdbcSession;
import dev.spoor.jdbc.spi.Dialect;
import dev.spoor.model.SchemaSnapshot;
import java.time.Duration;
import java.util.List;

/** Detects that DDL failed because a job with the same tables or schema ran its own first. */
record SchemaRaceDetector(ConnectionPool pool, TargetOptions options) {
  private static final Duration QUIET_PERIOD = Duration.ofMillis(300);
  private static final int MAX_WAITS = 100;

  /**
   * Runs {@code migration}. If it fails and the schema is no longer {@code planned}, waits for the
   * other job's DDL to end, and returns so that the caller plans again. Any other cause of the
   * failure then recurs with an unchanged schema, and is thrown.
   */
  void runMigration(SchemaSnapshot planned, Runnable migration) {
    try {
      migration.run();
    } catch (DataStoreException e) {
      if ((options.discriminator().isEmpty() && options.targetSchema().isEmpty())
          || e.getCategory().isOutage()) {
        throw e;
      }
      String version = readSchemaVersion(planned);
      if (version.equals(planned.schemaVersion())) {
        throw e;
      }
      String previous = "";
      for (int i = 0; i < MAX_WAITS && !version.equals(previous); i++) {
        pool.getContext().getClock().sleep(QUIET_PERIOD);
        previous = version;
        version = readSchemaVersion(planned);
      }
    }
  }

  private String readSchemaVersion(SchemaSnapshot planned) {
    try (JdbcSession session = pool.beginTransaction(Dialect.TransactionMode.READ, List.of())) {
      return pool.getDialect()
          .getCatalogReader()
          .readSchemaVersion(session, planned.otherSchemas());
    }
  }
}
