package dev.spoor.jdbc.spi;

import com.zaxxer.hikari.HikariConfig;
import dev.spoor.config.ConnectionUri;
import dev.spoor.error.ConfigurationException;
import dev.spoor.error.ConnectionRole;
import dev.spoor.error.ErrorCategory;
import dev.spoor.jdbc.JdbcSession;
import dev.spoor.jdbc.definition.DefinitionReader;
import dev.spoor.jdbc.definition.DefinitionWriter;
import dev.spoor.jdbc.log.LogSupport;
import dev.spoor.model.TableName;
import java.sql.SQLException;
import java.util.List;
import java.util.Optional;

/** One database engine. Implementations are stateless, and found by {@link ServiceLoader}. */
public interface Dialect {
  /** Lists the URL schemes that select this dialect, in lower case. */
  List<String> listSchemes();

  /**
   * Sets the driver, its URL and the connection properties in {@code config}.
   *
   * @throws ConfigurationException if {@code address} has an invalid parameter
   */
  void configurePool(HikariConfig config, ConnectionUri address, ConnectionRole role);

  /** Returns the category that decides whether to retry, to reject a row or to fail. */
  ErrorCategory classifyError(SQLException failure);

  /** Returns the server's advice for {@code failure}, never a detail that repeats row values. */
  default Optional<String> findServerHint(SQLException failure) {
    return Optional.empty();
  }

  /** Quotes {@code identifier}, which may contain any character. */
  String quoteIdentifier(String identifier);

  /** Returns a string literal for {@code text}, which may contain any character. */
  String quoteLiteral(String text);

  /** Returns the SQL that begins a transaction. A read's snapshot must cover {@code tables}. */
  List<String> buildBeginSql(JdbcSession session, TransactionMode mode, List<TableName> tables);

  /** Whether the driver sends several statements, with parameters, in one round trip. */
  default boolean pipelinesStatements() {
    return false;
  }

  /** Combines {@code statements} into as few round trips as the driver allows. */
  default List<String> combineStatements(List<String> statements) {
    return pipelinesStatements() ? List.of(String.join(";\n", statements)) : statements;
  }

  /** Whether two sessions are on one database, whatever their addresses say. */
  boolean isSameDatabase(JdbcSession first, JdbcSession second);

  /** Whether an open read makes the application's writes wait. */
  default boolean readsBlockWriters(JdbcSession session) {
    return false;
  }

  /** Returns the database's file, or empty for a server. */
  default Optional<DatabaseFile> getDatabaseFile(ConnectionUri address) {
    return Optional.empty();
  }

  /** For a dialect that shares another's schemes: whether it handles the session's server. */
  default boolean matchesServer(JdbcSession session) {
    return false;
  }

  /** Returns empty if the engine cannot keep a ledger. */
  default Optional<LedgerSupport> getLedgerSupport() {
    return Optional.empty();
  }

  /** Returns empty if spoor cannot read the engine's own log. */
  default Optional<LogSupport> getLogSupport() {
    return Optional.empty();
  }

  /** Returns empty if the engine has no commits. */
  default Optional<CommitReader> getCommitReader() {
    return Optional.empty();
  }

  /** Returns the engine's support for long reads and loads. */
  default LoadSupport getLoadSupport() {
    return LoadSupport.DEFAULT;
  }

  CatalogReader getCatalogReader();

  RowReader getRowReader();

  /** Returns what describes views and computed columns. */
  QueryInspector getQueryInspector();

  RowWriter getRowWriter();

  DdlGenerator getDdlGenerator();

  DdlExecutor getDdlExecutor();

  TriggerSupport getTriggerSupport();

  /** Returns a new reader on each call, so that only a migration loads its classes. */
  DefinitionReader getDefinitionReader();

  /** Returns a new writer on each call, so that only a migration loads its classes. */
  DefinitionWriter getDefinitionWriter();

  enum TransactionMode {
    READ,
    WRITE,
    /** Deletes delivered events. Losing it in a crash costs only a repeat. */
    CLEANUP,
    /** Has a short lock timeout, since the application's statements queue behind a lock request. */
    DDL
  }
}
