package dev.spoor.dialect.postgres;

import static dev.spoor.dialect.postgres.PostgresDdlExecutor.HOLDER_TIMEOUT;
import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.joining;

import com.zaxxer.hikari.HikariConfig;
import dev.spoor.config.ConnectionUri;
import dev.spoor.dialect.AbstractDialect;
import dev.spoor.error.ConnectionRole;
import dev.spoor.error.ErrorCategory;
import dev.spoor.jdbc.JdbcSession;
import dev.spoor.jdbc.MonitoredSocketFactory;
import dev.spoor.jdbc.definition.DefinitionReader;
import dev.spoor.jdbc.definition.DefinitionWriter;
import dev.spoor.jdbc.log.LogSupport;
import dev.spoor.jdbc.spi.Backend;
import dev.spoor.jdbc.spi.LoadSupport;
import dev.spoor.jdbc.spi.QueryInspector;
import dev.spoor.jdbc.spi.ServerDialect;
import dev.spoor.model.TableName;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.ThreadLocalRandom;
import org.apache.commons.lang3.exception.ExceptionUtils;
import org.postgresql.PGConnection;
import org.postgresql.util.PSQLException;
import org.postgresql.util.ServerErrorMessage;

/** The PostgreSQL dialect. */
public final class PostgresDialect extends AbstractDialect implements ServerDialect {
  static final String NAME = "postgresql";

  /** The settings that affect the text format of values. The driver enforces ISO dates. */
  static final List<String> TEXT_FORMAT_SETTINGS =
      List.of(
          "timezone = 'UTC'",
          "intervalstyle = 'postgres'",
          "extra_float_digits = 3",
          "bytea_output = 'hex'");

  public PostgresDialect() {
    super(
        new PostgresCatalogReader(),
        new PostgresRowReader(),
        new PostgresRowWriter(),
        new PostgresDdlGenerator(),
        new PostgresDdlExecutor(),
        new PostgresTriggerSupport());
  }

  @Override
  public List<String> listSchemes() {
    return List.of(NAME, "postgres");
  }

  @Override
  public void configurePool(HikariConfig poolConfig, ConnectionUri address, ConnectionRole role) {
    poolConfig.addDataSourceProperty("socketFactory", MonitoredSocketFactory.class.getName());
    PostgresDriverConfig.configurePool(poolConfig, address);
  }

  @Override
  public ErrorCategory classifyError(SQLException error) {
    String state = requireNonNullElse(error.getSQLState(), "08000");
    return switch (state) {
      case "23503", "23505", "23001", "23P01" -> ErrorCategory.CONFLICT;
      case "21000", "54000", "P0001", "P0002", "P0003", "P0004" -> ErrorCategory.REJECTED;
      case "55P03", "40001", "40P01", "53300", "57014" -> ErrorCategory.BUSY;
      case "3D000" -> ErrorCategory.NO_DATABASE;
      case "42501" -> ErrorCategory.DENIED;
      case "08004" -> ErrorCategory.LOGIN;
      default ->
          switch (state.substring(0, 2)) {
            case "22", "23" -> ErrorCategory.REJECTED;
            case "08", "57" -> ErrorCategory.UNREACHABLE;
            case "28" -> ErrorCategory.LOGIN;
            default -> ErrorCategory.OTHER;
          };
    };
  }

  @Override
  public String quoteIdentifier(String identifier) {
    return '"' + identifier.replace("\"", "\"\"") + '"';
  }

  @Override
  public String quoteLiteral(String text) {
    String prefix = text.indexOf('\\') < 0 ? "'" : "E'";
    return prefix + text.replace("\\", "\\\\").replace("'", "''") + "'";
  }

  /**
   * A READ transaction locks {@code tables} first, since a snapshot sees a table that is rewritten
   * later as empty. It uses NOWAIT, since waiting could deadlock a migration.
   */
  @Override
  public List<String> buildBeginSql(
      JdbcSession session, TransactionMode mode, List<TableName> tables) {
    List<String> statements = new ArrayList<>();
    statements.add(
        switch (mode) {
          case READ -> "begin isolation level repeatable read read only";
          case WRITE, CLEANUP -> "begin isolation level read committed";
          case DDL -> "begin";
        });
    statements.addAll(PostgresSettings.listLocalSettings(session));
    String tableNames = tables.stream().map(session::quote).collect(joining(", "));
    statements.addAll(
        switch (mode) {
          case READ ->
              List.of(
                  LoadSupport.SAVEPOINT,
                  tables.isEmpty()
                      ? "set local lock_timeout = '2s'"
                      : "lock table " + tableNames + " in access share mode nowait",
                  "select 1");
          // An acknowledged pull must be durable, even if synchronous_commit is off.
          case WRITE ->
              List.of(
                  "set constraints all immediate",
                  "select set_config('lock_timeout', '5s', true), case when current_setting('synchronous_commit') = 'off' then set_config('synchronous_commit', 'local', true) end");
          case CLEANUP -> List.of("set local synchronous_commit = off");
          case DDL -> List.of("set local lock_timeout = " + HOLDER_TIMEOUT.toMillis());
        });
    return statements;
  }

  @Override
  public Optional<LogSupport> getLogSupport() {
    return Optional.of(new PostgresLogSupport());
  }

  @Override
  public LoadSupport getLoadSupport() {
    return new PostgresLoadSupport();
  }

  @Override
  public boolean pipelinesStatements() {
    return true;
  }

  /** An advisory lock is visible only within its database. */
  @Override
  public boolean isSameDatabase(JdbcSession first, JdbcSession second) {
    long lockId = ThreadLocalRandom.current().nextLong(Long.MAX_VALUE);
    String lock = "select pg_try_advisory_xact_lock(" + lockId + ")";
    return first.queryString(lock).equals("t") && second.queryString(lock).equals("f");
  }

  @Override
  public Backend initializeConnection(JdbcSession session) {
    return PostgresBackend.identify(session);
  }

  @Override
  public boolean isReadOnlyError(SQLException error) {
    return "25006".equals(error.getSQLState());
  }

  /** Servers report these settings, and each change to them, since version 14. */
  @Override
  public boolean isReadOnly(JdbcSession session) {
    PGConnection driver = unwrapDriver(session);
    return "on".equals(driver.getParameterStatus("in_hot_standby"))
        || "on".equals(driver.getParameterStatus("default_transaction_read_only"));
  }

  @Override
  public List<String> readIdentity(JdbcSession session) {
    return session.queryStrings(
        """
        select system_identifier || ' ' || oid from pg_control_system(), pg_database
        where datname = current_database()""");
  }

  @Override
  public Optional<String> findServerHint(SQLException failure) {
    return Optional.ofNullable(ExceptionUtils.throwableOfType(failure, PSQLException.class))
        .map(PSQLException::getServerErrorMessage)
        .map(ServerErrorMessage::getHint);
  }

  @Override
  public String getNowMillisSql() {
    return "(extract(epoch from clock_timestamp()) * 1000)::bigint";
  }

  @Override
  public void terminateSessions(JdbcSession session, String instanceId) {
    session.queryStrings(
        "select pg_terminate_backend(pid) from pg_stat_activity where starts_with(application_name, ?) and state is distinct from 'idle'",
        "spoor " + instanceId);
  }

  static PGConnection unwrapDriver(JdbcSession session) {
    return session.withConnection(connection -> connection.unwrap(PGConnection.class));
  }

  static int getMajorVersion(JdbcSession session) {
    return session.withConnection(connection -> connection.getMetaData().getDatabaseMajorVersion());
  }

  @Override
  public Runnable saveSessionState(JdbcSession session) {
    return PostgresSessionState.saveState(session);
  }

  @Override
  public Connection adaptConnection(Connection connection) {
    return PostgresSessionState.untypeStrings(connection);
  }

  @Override
  public QueryInspector getQueryInspector() {
    return new PostgresQueryInspector();
  }

  @Override
  public DefinitionReader getDefinitionReader() {
    return new PostgresDefinitionReader();
  }

  @Override
  public DefinitionWriter getDefinitionWriter() {
    return new PostgresDefinitionWriter();
  }
}
