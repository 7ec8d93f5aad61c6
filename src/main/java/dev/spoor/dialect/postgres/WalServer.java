package dev.spoor.dialect.postgres;

import dev.spoor.error.DataStoreException;
import dev.spoor.jdbc.ConnectionPool;
import dev.spoor.jdbc.JdbcSession;
import dev.spoor.jdbc.SqlFragment;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import org.postgresql.replication.LogSequenceNumber;
import org.slf4j.LoggerFactory;

/**
 * What identifies the history of a server's WAL. Each stored position has it as its context.
 *
 * @param database the cluster's system identifier and the database's oid
 * @param startTime when the server was started; it cannot have been restored since
 * @param tablesHash of the oids of the job's tables
 * @param publicationXmin changes with the options of the job's publication; 0 if unknown
 * @param lastMemberOid the highest oid among the memberships in the job's publication
 */
record WalServer(
    String database,
    long timeline,
    String startTime,
    String tablesHash,
    long publicationXmin,
    long lastMemberOid) {
  private static final String QUERY =
      """
      select system_identifier || '-' || d.oid,
        case when pg_is_in_recovery() then '0' else left(pg_walfile_name(pg_current_wal_lsn()), 8) end,
        extract(epoch from pg_postmaster_start_time())::text,
        p.xmin::text, (select max(r.oid) from pg_publication_rel r where prpubid = p.oid)
      from pg_control_system(), pg_database d left join pg_publication p on pubname = ? where datname = current_database()""";

  static WalServer readServer(JdbcSession session, String tablesHash, String publication) {
    return session
        .queryList(
            SqlFragment.of(QUERY, publication),
            row ->
                new WalServer(
                    row.getString(1),
                    Long.parseLong(row.getString(2), 16),
                    row.getString(3),
                    tablesHash,
                    row.getLong(4),
                    row.getLong(5)))
        .get(0);
  }

  static WalServer parse(String context) {
    String[] fields = context.split(" ", -1);
    // Version 0.2.0 stored four fields.
    boolean hasPublication = fields.length > 5;
    return fields.length >= 4
        ? new WalServer(
            fields[0],
            Long.parseLong(fields[1]),
            fields[2],
            fields[3],
            hasPublication ? Long.parseLong(fields[4]) : 0,
            hasPublication ? Long.parseLong(fields[5]) : 0)
        : new WalServer("", 0, "", "", 0, 0);
  }

  String format() {
    return String.join(
        " ",
        database,
        String.valueOf(timeline),
        startTime,
        tablesHash,
        String.valueOf(publicationXmin),
        String.valueOf(lastMemberOid));
  }

  /**
   * Returns the LSN at which this server's history left {@code earlierTimeline}, or 0 if unknown.
   */
  long readBranchLsn(ConnectionPool pool, long earlierTimeline) {
    try (Connection connection = WalStreamReader.openConnection(pool);
        Statement statement = connection.createStatement();
        ResultSet result = statement.executeQuery("TIMELINE_HISTORY " + timeline)) {
      return !result.next()
          ? 0
          : result
              .getString(2)
              .lines()
              .map(line -> line.split("\\s+", -1))
              .filter(
                  fields -> fields.length > 1 && fields[0].equals(String.valueOf(earlierTimeline)))
              .mapToLong(fields -> LogSequenceNumber.valueOf(fields[1]).asLong())
              .findFirst()
              .orElse(0);
    } catch (SQLException | DataStoreException e) {
      LoggerFactory.getLogger(WalServer.class).debug("cannot read the timeline's history", e);
      return 0;
    }
  }

  static long readInsertLsn(JdbcSession session) {
    return Long.parseLong(session.queryString("select pg_current_wal_insert_lsn() - '0/0'"));
  }

  /** Whether this is the same run of the same server, whatever its publication. */
  boolean isSameRun(WalServer other) {
    return database.equals(other.database)
        && timeline == other.timeline
        && startTime.equals(other.startTime);
  }
}
