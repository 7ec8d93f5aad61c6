package dev.spoor.dialect.sqlite;

import com.zaxxer.hikari.HikariConfig;
import dev.spoor.config.ConnectionUri;
import dev.spoor.dialect.AbstractDialect;
import dev.spoor.error.ConnectionRole;
import dev.spoor.error.ErrorCategory;
import dev.spoor.jdbc.JdbcSession;
import dev.spoor.jdbc.definition.DefinitionReader;
import dev.spoor.jdbc.definition.DefinitionWriter;
import dev.spoor.jdbc.spi.DatabaseFile;
import dev.spoor.jdbc.spi.LedgerSupport;
import dev.spoor.jdbc.spi.QueryInspector;
import dev.spoor.model.TableName;
import java.sql.SQLException;
import java.util.List;
import java.util.Optional;
import org.sqlite.SQLiteConfig;
import org.sqlite.SQLiteException;
import org.sqlite.SQLiteOpenMode;

/** The SQLite dialect. */
public final class SqliteDialect extends AbstractDialect {
  static final String NAME = "sqlite";

  public SqliteDialect() {
    super(
        new SqliteCatalogReader(),
        new SqliteRowReader(),
        new SqliteRowWriter(),
        new SqliteDdlGenerator(),
        new SqliteDdlExecutor(),
        new SqliteTriggerSupport());
  }

  @Override
  public List<String> listSchemes() {
    return List.of(NAME);
  }

  @Override
  public void configurePool(HikariConfig poolConfig, ConnectionUri address, ConnectionRole role) {
    SQLiteConfig config = new SQLiteConfig();
    config.resetOpenMode(SQLiteOpenMode.CREATE);
    config.setBusyTimeout(5000);
    config.enforceForeignKeys(true);
    config.setGetGeneratedKeys(false);
    config.setCacheSize(role == ConnectionRole.TARGET ? -8000 : -2000);
    config
        .toProperties()
        .forEach((name, value) -> poolConfig.addDataSourceProperty(name.toString(), value));
    poolConfig.setDriverClassName(org.sqlite.JDBC.class.getName());
    poolConfig.setJdbcUrl("jdbc:sqlite:" + address.remainder());
  }

  @Override
  public ErrorCategory classifyError(SQLException error) {
    if (!(error instanceof SQLiteException sqlite)) {
      return ErrorCategory.OTHER;
    }
    return switch (sqlite.getResultCode()) {
      case SQLITE_CONSTRAINT_FOREIGNKEY,
          SQLITE_CONSTRAINT_UNIQUE,
          SQLITE_CONSTRAINT_PRIMARYKEY,
          SQLITE_CONSTRAINT_ROWID ->
          ErrorCategory.CONFLICT;
      default ->
          switch (sqlite.getResultCode().code & 0xff) {
            case 5, 6 -> ErrorCategory.BUSY;
            // ON DELETE RESTRICT is reported as if a trigger had raised it.
            case 18, 19, 20 ->
                String.valueOf(error.getMessage()).contains("FOREIGN KEY")
                    ? ErrorCategory.CONFLICT
                    : ErrorCategory.REJECTED;
            case 14, 26 -> ErrorCategory.NO_DATABASE;
            default -> ErrorCategory.OTHER;
          };
    };
  }

  /** Uses backticks, since SQLite treats an unknown double-quoted identifier as a string. */
  @Override
  public String quoteIdentifier(String identifier) {
    return "`" + identifier.replace("`", "``") + "`";
  }

  @Override
  public String quoteLiteral(String text) {
    return "'" + text.replace("'", "''") + "'";
  }

  @Override
  public List<String> buildBeginSql(
      JdbcSession session, TransactionMode mode, List<TableName> tables) {
    return mode == TransactionMode.READ
        ? List.of("begin", "select 1 from sqlite_master limit 0", "pragma schema_version")
        : List.of(mode == TransactionMode.DDL ? "begin exclusive" : "begin immediate");
  }

  @Override
  public boolean isSameDatabase(JdbcSession first, JdbcSession second) {
    return new SqliteFile(first.getPool().getAddress())
        .getFileId()
        .equals(new SqliteFile(second.getPool().getAddress()).getFileId());
  }

  @Override
  public boolean readsBlockWriters(JdbcSession session) {
    return !session.queryString("pragma journal_mode").equals("wal");
  }

  @Override
  public Optional<DatabaseFile> getDatabaseFile(ConnectionUri address) {
    return address.equals(SqliteFile.MEMORY)
        ? Optional.empty()
        : Optional.of(new SqliteFile(address));
  }

  @Override
  public Optional<LedgerSupport> getLedgerSupport() {
    return Optional.of(new SqliteLedgerSupport());
  }

  @Override
  public QueryInspector getQueryInspector() {
    return new SqliteQueryInspector();
  }

  @Override
  public DefinitionReader getDefinitionReader() {
    return new SqliteDefinitionReader();
  }

  @Override
  public DefinitionWriter getDefinitionWriter() {
    return new SqliteDefinitionWriter();
  }
}
