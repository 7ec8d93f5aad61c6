package dev.spoor.state.sql;

import dev.spoor.jdbc.JdbcSession;
import dev.spoor.jdbc.SqlFragment;
import java.util.List;
import java.util.function.Consumer;

/** {@code spoor_notices}: the notifications not yet delivered to a job's {@code afterCommit}. */
public record SqlNotificationOutbox(JdbcSession session, String job) {
  private record Notification(long timeMillis, long stateVersion, String body) {}

  /**
   * Must be called under the job's lock. {@code at_ms} orders the notifications, so it increases
   * even if the clock steps back or differs between replicas.
   */
  public void addNotification(long stateVersion, String body) {
    String latestSql = "select coalesce(max(at_ms), 0) from spoor_notices where job = ?";
    long nowMillis = session.getPool().getContext().getClock().now().toEpochMilli();
    long timeMillis = Math.max(nowMillis, Long.parseLong(session.queryString(latestSql, job)) + 1);
    String insertSql = "insert into spoor_notices values (?, ?, ?, ?)";
    session.execute(SqlFragment.of(insertSql, job, timeMillis, stateVersion, body));
  }

  void deliverNotifications(Consumer<String> listener) {
    String sql = "delete from spoor_notices where job = ? and at_ms = ? and turn = ?";
    for (List<Notification> page = listOldest(); !page.isEmpty(); page = listOldest()) {
      for (Notification pending : page) {
        listener.accept(pending.body());
        session.execute(SqlFragment.of(sql, job, pending.timeMillis(), pending.stateVersion()));
      }
    }
  }

  private List<Notification> listOldest() {
    return session.queryList(
        SqlFragment.of(
            "select at_ms, turn, notice from spoor_notices where job = ? order by at_ms limit 100",
            job),
        row -> new Notification(row.getLong(1), row.getLong(2), row.getString(3)));
  }

  long countNotifications() {
    return Long.parseLong(
        session.queryString("select count(*) from spoor_notices where job = ?", job));
  }
}
