package dev.spoor.jdbc.log;

import dev.spoor.jdbc.ConnectionPool;
import dev.spoor.jdbc.JdbcSession;
import dev.spoor.model.Column;
import dev.spoor.model.SchemaSnapshot;
import dev.spoor.model.Table;
import dev.spoor.model.TableName;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;

/** An engine's own log of committed row changes. Implementations are stateless. */
public interface LogSupport {
  /** Returns the value of the job key {@code log} that selects this log. */
  String getKind();

  /**
   * Inspects the server without changing it.
   *
   * @param session the read transaction in which {@code schema} was read
   * @param tables the tables to capture, including failed ones, which must not be read or locked
   * @param checkpoint empty if the target has nothing from this log
   */
  LogPlan planCapture(
      JdbcSession session,
      LogJob job,
      SchemaSnapshot schema,
      List<LogTable> tables,
      Optional<LogCheckpoint> checkpoint,
      LogPlanReport report);

  /**
   * Returns the SQL that computes each generated column of {@code table} that the log lacks, by
   * name.
   */
  default Map<String, String> listUnloggedColumns(JdbcSession session, Table table) {
    return Map.of();
  }

  /**
   * Returns the current name of each table that the capture {@code captureName} knows by a former
   * one.
   */
  default Map<String, TableName> findRenamedTables(
      JdbcSession session, SchemaSnapshot schema, String captureName) {
    return Map.of();
  }

  /**
   * Finds the dropped columns of a history that changes after {@code checkpoint} may have. They
   * join {@link LogTable#columns} with {@link Column.Flag#DROPPED}, and are null in later images.
   *
   * @return for each of {@code tables} that has any, the columns by their names in the target
   */
  default Map<TableName, Map<String, Column>> findDroppedColumns(
      JdbcSession session, LogJob job, List<Table> tables, LogCheckpoint checkpoint) {
    return Map.of();
  }

  /** Returns the name of each job's capture in the pool's database, by pairing id. */
  default Map<String, String> listCaptures(ConnectionPool pool) {
    return Map.of();
  }

  /** Removes what {@link LogPlan#installCapture} created for {@code job}. Idempotent. */
  default void removeCapture(LogJob job) {}

  /** Returns the size of the log that the server keeps only for {@code job}, if it keeps any. */
  default OptionalLong readRetainedBytes(LogJob job) {
    return OptionalLong.empty();
  }
}
