package dev.spoor.dialect.mysql;

import static dev.spoor.error.ErrorCategory.OTHER;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import com.zaxxer.hikari.HikariConfig;
import dev.spoor.config.ConnectionUri;
import dev.spoor.dialect.AbstractDialect;
import dev.spoor.dialect.mysql.binlog.BinlogSupport;
import dev.spoor.error.ConnectionRole;
import dev.spoor.error.DataStoreException;
import dev.spoor.error.ErrorCategory;
import dev.spoor.jdbc.JdbcSession;
import dev.spoor.jdbc.MonitoredSocketFactory;
import dev.spoor.jdbc.SqlFragment;
import dev.spoor.jdbc.definition.DefinitionReader;
import dev.spoor.jdbc.definition.DefinitionWriter;
import dev.spoor.jdbc.log.LogSupport;
import dev.spoor.jdbc.spi.Backend;
import dev.spoor.jdbc.spi.LoadSupport;
import dev.spoor.jdbc.spi.QueryInspector;
import dev.spoor.jdbc.spi.ServerDialect;
import dev.spoor.model.TableName;
import java.sql.SQLException;
import java.sql.SQLNonTransientConnectionException;
import java.util.HexFormat;
import java.util.List;
import java.util.Optional;
import java.util.UUID;
import java.util.function.Consumer;
import java.util.function.UnaryOperator;
import org.apache.commons.lang3.exception.ExceptionUtils;

/** The MySQL and MariaDB dialect. */
public class MysqlDialect extends AbstractDialect implements ServerDialect {
  static final String NAME = "mysql";

  /** Disables silent truncation and zeroing, and accepts every value that a source can store. */
  static final String SQL_MODE =
      "STRICT_ALL_TABLES,NO_AUTO_VALUE_ON_ZERO,ALLOW_INVALID_DATES,NO_ENGINE_SUBSTITUTION";

  public MysqlDialect() {
    super(
        new MysqlCatalogReader(),
        new MysqlRowReader(),
        new MysqlRowWriter(),
        new MysqlDdlGenerator(),
        new MysqlDdlExecutor(),
        new MysqlTriggerSupport());
  }

  @Override
  public List<String> listSchemes() {
    return List.of(NAME, "mariadb");
  }

  @Override
  public void configurePool(HikariConfig poolConfig, ConnectionUri address, ConnectionRole role) {
    poolConfig.addDataSourceProperty("socketFactory", MonitoredSocketFactory.class.getName());
    MysqlDriverConfig.configurePool(poolConfig, address, role);
  }

  @Override
  public ErrorCategory classifyError(SQLException error) {
    if (ExceptionUtils.getRootCauseMessage(error).contains("received packet size")) {
      return ErrorCategory.TOO_LARGE;
    }
    return switch (error.getErrorCode()) {
      case 1062, 1216, 1217, 1451, 1452, 1586, 1761, 1762 -> ErrorCategory.CONFLICT;
      case 1118, 1265, 1267, 1270, 1271, 1292, 1366, 1416, 1526, 1644, 3819, 3988, 4025 ->
          ErrorCategory.REJECTED;
      case 1020, 1040, 1203, 1205, 1213, 1226, 1412 -> ErrorCategory.BUSY;
      case 1665 -> ErrorCategory.STATEMENT_LOG;
      case 1045, 1130, 1698 -> ErrorCategory.LOGIN;
      case 1049 -> ErrorCategory.NO_DATABASE;
      case 1044, 1142, 1143, 1227, 1419 -> ErrorCategory.DENIED;
      case 1053, 1927, 4031 -> ErrorCategory.UNREACHABLE;
      default ->
          switch (requireNonNullElse(error.getSQLState(), "HY000").substring(0, 2)) {
            case "22", "23", "45" -> ErrorCategory.REJECTED;
            case "08" -> ErrorCategory.UNREACHABLE;
            case "28" -> ErrorCategory.LOGIN;
            default ->
                error instanceof SQLNonTransientConnectionException
                    ? ErrorCategory.UNREACHABLE
                    : OTHER;
          };
    };
  }

  @Override
  public String quoteIdentifier(String identifier) {
    return "`" + identifier.replace("`", "``") + "`";
  }

  /** Hex-encodes special characters, since the catalog alters escapes in a trigger's body. */
  @Override
  public String quoteLiteral(String text) {
    return text.matches("[\\w .$-]*")
        ? "'" + text + "'"
        : "convert(x'" + HexFormat.of().formatHex(text.getBytes(UTF_8)) + "' using utf8mb4)";
  }

  @Override
  public LoadSupport getLoadSupport() {
    return new MysqlLoadSupport();
  }

  @Override
  public Optional<LogSupport> getLogSupport() {
    return Optional.of(new BinlogSupport());
  }

  @Override
  public List<String> buildBeginSql(
      JdbcSession session, TransactionMode mode, List<TableName> tables) {
    return mode == TransactionMode.READ
        ? List.of(
            "set transaction isolation level repeatable read",
            "start transaction with consistent snapshot, read only")
        : List.of("start transaction");
  }

  /** A named lock is visible only on its server. */
  @Override
  public boolean isSameDatabase(JdbcSession first, JdbcSession second) {
    String lock = "spoor" + UUID.randomUUID();
    first.queryString("select get_lock(?, 0)", lock);
    try {
      return second.queryString("select is_free_lock(?)", lock).equals("0")
          && first.queryString("select database()").equals(second.queryString("select database()"));
    } finally {
      first.queryString("select release_lock(?)", lock);
    }
  }

  /** A named lock is the only label that another connection can read without a privilege. */
  @Override
  public Backend initializeConnection(JdbcSession session) {
    session.execute("set sql_select_limit = " + getUnlimitedRowCount());
    ignoreError(OTHER, () -> session.execute("set innodb_lock_wait_timeout = 5"));
    String timeoutSetting = isMariadb(session) ? "max_statement_time" : "max_execution_time";
    ignoreError(OTHER, () -> session.execute("set " + timeoutSetting + " = 0"));
    String lockQuery = "select get_lock(" + MysqlSessionState.buildLockNameSql(session) + ", 0)";
    // Some Galera clusters have no named locks.
    ignoreError(OTHER, () -> session.queryString(lockQuery));
    if (session.getPool().getRole() == ConnectionRole.TARGET) {
      ignoreError(ErrorCategory.DENIED, () -> MysqlDdlGenerator.disableInvisibleKeys(session));
    }
    return MysqlBackend.identify(session, getBusyState());
  }

  /** Returns the state of a backend that runs a statement and shows no network wait. */
  protected Backend.State getBusyState() {
    return Backend.State.WORKING;
  }

  @Override
  public boolean isReadOnlyError(SQLException error) {
    return error.getErrorCode() == 1290 || error.getErrorCode() == 1836;
  }

  /** Returns the {@code sql_select_limit} for no limit; {@code DEFAULT} is the global value. */
  protected String getUnlimitedRowCount() {
    return "18446744073709551615";
  }

  @Override
  public List<String> readIdentity(JdbcSession session) {
    // MariaDB has no server UUID. A table's qualified name distinguishes a server's databases.
    String sql =
        "show variables where variable_name in ('server_uuid', 'hostname', 'port', 'datadir')";
    return session.queryList(SqlFragment.of(sql), row -> row.getString(2));
  }

  /** Every connection's time zone is UTC. */
  @Override
  public String getNowMillisSql() {
    return "cast(unix_timestamp(now(3)) * 1000 as signed)";
  }

  @Override
  public void terminateSessions(JdbcSession session, String instanceId) {
    String query =
        "select id from information_schema.processlist where is_used_lock(concat(%s, id)) is not null"
            .formatted(quoteLiteral("spoor " + instanceId + " "));
    // A connection can close before it is killed.
    Consumer<String> kill = id -> ignoreError(OTHER, () -> session.execute("kill " + id));
    ignoreError(OTHER, () -> session.queryStrings(query).forEach(kill));
  }

  private static void ignoreError(ErrorCategory category, Runnable operation) {
    try {
      operation.run();
    } catch (DataStoreException e) {
      if (e.getCategory() != category) {
        throw e;
      }
    }
  }

  public static boolean isMariadb(JdbcSession session) {
    return session
        .withConnection(connection -> connection.getMetaData().getDatabaseProductVersion())
        .contains("MariaDB");
  }

  /** Returns the collation under which strings are equal only if their bytes are. */
  static String getExactCollation(JdbcSession session) {
    return isMariadb(session) ? "utf8mb4_nopad_bin" : "utf8mb4_0900_bin";
  }

  @Override
  public Runnable saveSessionState(JdbcSession session) {
    return MysqlSessionState.saveState(session);
  }

  @Override
  public QueryInspector getQueryInspector() {
    return new MysqlQueryInspector();
  }

  @Override
  public DefinitionReader getDefinitionReader() {
    return new MysqlDefinitionReader();
  }

  @Override
  public DefinitionWriter getDefinitionWriter() {
    return new MysqlDefinitionWriter();
  }

  @Override
  public Optional<UnaryOperator<String>> findSqlRewriter(JdbcSession session) {
    return PrelockingRewriter.findRewriter(session);
  }
}
