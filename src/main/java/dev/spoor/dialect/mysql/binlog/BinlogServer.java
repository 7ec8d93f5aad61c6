package dev.spoor.dialect.mysql.binlog;

import static java.util.Objects.requireNonNullElse;

import dev.spoor.dialect.mysql.MysqlDialect;
import dev.spoor.error.StalePlanException;
import dev.spoor.jdbc.ConnectionPool;
import dev.spoor.jdbc.JdbcSession;
import dev.spoor.jdbc.SqlFragment;
import java.io.IOException;
import java.sql.DatabaseMetaData;
import java.util.List;
import java.util.Locale;
import java.util.NavigableMap;
import java.util.TreeMap;

/**
 * The queries about one server's binary log.
 *
 * @param id the server's UUID, or MariaDB's server id
 * @param baseName a file's name up to its number
 */
record BinlogServer(ConnectionPool pool, boolean isMariadb, String id, String baseName) {
  /**
   * The end of the log.
   *
   * @param includedSchemas the comma-separated values of {@code binlog-do-db}
   * @param excludedSchemas the comma-separated values of {@code binlog-ignore-db}
   */
  record Status(String fileName, long offset, String includedSchemas, String excludedSchemas) {
    long sequence() {
      return BinlogPosition.toSequence(BinlogPosition.parseFileNumber(fileName), offset);
    }
  }

  /** Describes the server of {@code session}, whose log must be on and visible to the account. */
  static BinlogServer identify(JdbcSession session) {
    boolean isMariadb = MysqlDialect.isMariadb(session);
    String fileName = queryStatus(session, isMariadb).fileName();
    return new BinlogServer(
        session.getPool(),
        isMariadb,
        queryId(session, isMariadb),
        fileName.substring(0, fileName.lastIndexOf('.') + 1));
  }

  JdbcSession openSession() {
    return pool.openSession();
  }

  String getFileName(long sequence) {
    return baseName + String.format(Locale.ROOT, "%06d", BinlogPosition.getFileNumber(sequence));
  }

  Status readStatus(JdbcSession session) {
    return queryStatus(session, isMariadb);
  }

  /** Whether {@code session} has reached this server; after a failover it reaches another. */
  boolean isServerOf(JdbcSession session) {
    return queryId(session, isMariadb).equals(id);
  }

  /** Returns the size of each file that the server still has, by file number. */
  static NavigableMap<Long, Long> readFileSizes(JdbcSession session) {
    NavigableMap<Long, Long> sizes = new TreeMap<>();
    session.forEachRow(
        SqlFragment.of("show binary logs"),
        row -> sizes.put(BinlogPosition.parseFileNumber(row.getString(1)), row.getLong(2)));
    return sizes;
  }

  /** Returns when the file of {@code sequence} was created, which only its first event tells. */
  long readFileCreated(long sequence) {
    DumpConnection connection = new DumpConnection(pool);
    try (connection) {
      EventInput events =
          connection.requestEvents(getFileName(sequence), BinlogPosition.FIRST_OFFSET);
      do {
        events.readHeader();
      } while (events.getKind() != EventKind.FORMAT_DESCRIPTION);
      return events.getEpochSeconds();
    } catch (IOException e) {
      throw connection.translateError(e);
    }
  }

  /** Whether the server has applied the transaction {@code gtid}, which another server logged. */
  boolean hasTransaction(JdbcSession session, String gtid) {
    if (!isMariadb) {
      return gtid.contains(":")
          && session.queryString("select gtid_subset(?, @@global.gtid_executed)", gtid).equals("1");
    }
    String source = gtid.substring(0, gtid.lastIndexOf('-') + 1);
    return gtid.matches("\\d+-\\d+-\\d+")
        && List.of(session.queryString("select @@global.gtid_binlog_state").split(",", -1)).stream()
            .filter(last -> last.startsWith(source))
            .anyMatch(last -> Long.compareUnsigned(getNumber(last), getNumber(gtid)) >= 0);
  }

  private static long getNumber(String mariadbGtid) {
    return Long.parseUnsignedLong(mariadbGtid.substring(mariadbGtid.lastIndexOf('-') + 1));
  }

  private static String queryId(JdbcSession session, boolean isMariadb) {
    return session.queryString(isMariadb ? "select @@global.server_id" : "select @@server_uuid");
  }

  private static Status queryStatus(JdbcSession session, boolean isMariadb) {
    boolean hasNewSyntax =
        !isMariadb
            && session.withConnection(
                connection -> {
                  DatabaseMetaData server = connection.getMetaData();
                  return server.getDatabaseMajorVersion() * 100 + server.getDatabaseMinorVersion()
                      >= 802;
                });
    return session
        .queryList(
            SqlFragment.of(hasNewSyntax ? "show binary log status" : "show master status"),
            row ->
                new Status(
                    row.getString(1),
                    row.getLong(2),
                    requireNonNullElse(row.getString(3), ""),
                    requireNonNullElse(row.getString(4), "")))
        .stream()
        .findFirst()
        .orElseThrow(() -> new StalePlanException.SourceBehind("the binary log is off"));
  }
}
