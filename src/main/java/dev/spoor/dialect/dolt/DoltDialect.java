package dev.spoor.dialect.dolt;

import dev.spoor.dialect.mysql.MysqlDialect;
import dev.spoor.error.ConfigurationException;
import dev.spoor.error.ConnectionRole;
import dev.spoor.jdbc.JdbcSession;
import dev.spoor.jdbc.log.LogSupport;
import dev.spoor.jdbc.spi.Backend;
import dev.spoor.jdbc.spi.CatalogReader;
import dev.spoor.jdbc.spi.CommitReader;
import dev.spoor.jdbc.spi.LoadSupport;
import dev.spoor.jdbc.spi.QueryInspector;
import dev.spoor.jdbc.spi.RowReader;
import dev.spoor.model.TableName;
import java.util.List;
import java.util.Optional;

/** The Dolt dialect. Dolt has MySQL addresses, and is detected after connecting. */
public final class DoltDialect extends MysqlDialect {
  private final DoltRowReader rowReader = new DoltRowReader();
  private final DoltCatalogReader catalogReader = new DoltCatalogReader();
  private final CommitReader commitReader = new DoltCommitReader(rowReader, catalogReader);

  @Override
  public Optional<LogSupport> getLogSupport() {
    return Optional.empty();
  }

  @Override
  public List<String> listSchemes() {
    return List.of();
  }

  @Override
  public boolean matchesServer(JdbcSession session) {
    if (!(session.getDialect() instanceof MysqlDialect)
        || !session.queryString("select @@version_comment").contains("Dolt")) {
      return false;
    } else if (session.getPool().getRole() == ConnectionRole.TARGET) {
      throw new ConfigurationException(
          session.getPool() + " is Dolt, which spoor only reads",
          "Use SQLite, PostgreSQL, MySQL or a search server as the target.");
    }
    return true;
  }

  /** Commits are immutable, and an open transaction would hide new ones. */
  @Override
  public LoadSupport getLoadSupport() {
    return LoadSupport.DEFAULT;
  }

  @Override
  public List<String> buildBeginSql(
      JdbcSession session, TransactionMode mode, List<TableName> tables) {
    return List.of();
  }

  /** With MySQL's limit, Dolt returns no rows. */
  @Override
  protected String getUnlimitedRowCount() {
    return "2147483647";
  }

  /** Dolt's process list has no state for a network wait. */
  @Override
  protected Backend.State getBusyState() {
    return Backend.State.WORKING_OR_SENDING;
  }

  /** A session that reads commits holds no lock. */
  @Override
  public void terminateSessions(JdbcSession session, String instanceId) {}

  @Override
  public CatalogReader getCatalogReader() {
    return catalogReader;
  }

  @Override
  public RowReader getRowReader() {
    return rowReader;
  }

  @Override
  public Optional<CommitReader> getCommitReader() {
    return Optional.of(commitReader);
  }

  @Override
  public QueryInspector getQueryInspector() {
    return new DoltQueryInspector();
  }
}
