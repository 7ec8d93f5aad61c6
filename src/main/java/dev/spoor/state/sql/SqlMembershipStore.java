package dev.spoor.state.sql;

import dev.spoor.jdbc.ConnectionPool;
import dev.spoor.jdbc.JdbcSession;
import dev.spoor.jdbc.SqlFragment;
import dev.spoor.state.MembershipStore;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import java.util.function.Function;

/**
 * {@code spoor_replicas}. Each statement commits by itself.
 *
 * @param nowSql the expression for the server's time in milliseconds, which all replicas share
 */
record SqlMembershipStore(ConnectionPool pool, String job, String nowSql)
    implements MembershipStore {
  private static final int NETWORK_TIMEOUT_MILLIS = 4000;
  private static final Duration EXPIRED_RETENTION = Duration.ofHours(1);

  @Override
  public void addMember(Member member) {
    StateSchema.createTable(pool, StateSchema.REPLICAS);
    String delete = "delete from spoor_replicas where job = ? and (mark = ? or %s)";
    executeUpdate(delete.formatted(buildExpiredSql(EXPIRED_RETENTION)), job, member.instanceId());
    executeUpdate(
        "insert into spoor_replicas values (?, ?, ?, ?, ?, ?, %1$s, %1$s)".formatted(nowSql),
        job,
        member.instanceId(),
        member.process(),
        member.jobIndex(),
        member.healthy() ? 1 : 0,
        member.leader() ? 1 : 0);
  }

  @Override
  public boolean renewMember(Member member) {
    String sql =
        "update spoor_replicas set fit = ?, holds = ?, renewed_ms = %s where job = ? and mark = ? and not %s"
            .formatted(nowSql, buildExpiredSql(LEASE_DURATION));
    int healthy = member.healthy() ? 1 : 0;
    return executeUpdate(sql, healthy, member.leader() ? 1 : 0, job, member.instanceId()) > 0;
  }

  @Override
  public List<MemberStatus> listMembers() {
    String sql =
        "select mark, process, slot, fit, holds, %s from spoor_replicas where job = ? order by joined_ms, mark"
            .formatted(buildExpiredSql(LEASE_DURATION));
    return runWithTimeout(
        session ->
            session.queryList(
                SqlFragment.of(sql, job),
                row -> new MemberStatus(mapMember(row), row.getBoolean(6))));
  }

  private static Member mapMember(ResultSet row) throws SQLException {
    return new Member(
        row.getString(1), row.getString(2), row.getInt(3), row.getInt(4) != 0, row.getInt(5) != 0);
  }

  @Override
  public void removeMember(String instanceId) {
    executeUpdate("delete from spoor_replicas where job = ? and mark = ?", job, instanceId);
  }

  @Override
  public void evictMember(String instanceId) {
    pool.terminateSessions(instanceId);
  }

  /** An entry from the future also expires, since the server's clock can be set back. */
  private String buildExpiredSql(Duration maxAge) {
    return "(abs(" + nowSql + " - renewed_ms) > " + maxAge.toMillis() + ")";
  }

  private int executeUpdate(String sql, Object... parameters) {
    return runWithTimeout(session -> session.execute(SqlFragment.of(sql, parameters)));
  }

  private <T> T runWithTimeout(Function<JdbcSession, T> operation) {
    try (JdbcSession session = pool.openSession()) {
      session.withConnection(
          connection -> {
            connection.setNetworkTimeout(Runnable::run, NETWORK_TIMEOUT_MILLIS);
            return connection;
          });
      return operation.apply(session);
    }
  }
}
