package dev.spoor.dialect.postgres;

import dev.spoor.jdbc.JdbcSession;
import dev.spoor.jdbc.spi.Backend;
import java.util.List;
import java.util.concurrent.ThreadLocalRandom;
import org.postgresql.PGConnection;

/**
 * A connection's rows in {@code pg_stat_activity}.
 *
 * @param applicationName the value that its transactions set for {@code application_name}
 * @param condition selects those rows, and none of another server after a failover
 */
record PostgresBackend(String applicationName, String condition) implements Backend {

  private static final String START_TIME = "extract(epoch from backend_start)::text";

  /**
   * A pooler reports a fake process id, and may run each transaction on another backend. That
   * backend lacks this connection's prepared statements, but inherits its {@code application_name}.
   */
  static PostgresBackend identify(JdbcSession session) {
    PGConnection driver = PostgresDialect.unwrapDriver(session);
    int pid = driver.getBackendPID();
    List<String> startTimes =
        session.queryStrings(
            "select %s from pg_stat_get_activity(pg_backend_pid()) where pid = %s"
                .formatted(START_TIME, pid));
    if (!startTimes.isEmpty()) {
      if (session.getPool().findApplicationDataSource().isEmpty()) {
        PostgresSettings.applyToSession(session);
      }
      String startTime = session.quoteLiteral(startTimes.get(0));
      return new PostgresBackend(
          getInstanceName(session),
          "pid = %s and coalesce(%s, '') = %s".formatted(pid, START_TIME, startTime));
    }
    driver.setPrepareThreshold(0);
    String name =
        getInstanceName(session) + " " + Long.toHexString(ThreadLocalRandom.current().nextLong());
    session.execute("set application_name = '" + name + "'");
    return new PostgresBackend(
        name, "application_name = '" + name + "' and state is distinct from 'idle'");
  }

  /** Returns the {@code application_name} prefix of all connections of this replica. */
  static String getInstanceName(JdbcSession session) {
    return "spoor " + session.getPool().getContext().getInstanceId();
  }

  /** A session that has changed its role may not see even its own state. */
  @Override
  public State queryState(JdbcSession probe) {
    List<String> states =
        probe.queryStrings(
            """
            select case when state is null then 'UNKNOWN'
              when state like 'idle%' or wait_event in ('ClientRead', 'ClientWrite') then 'NOT_WORKING'
              else 'WORKING' end
            from pg_stat_activity where\s"""
                + condition);
    return states.stream().map(State::valueOf).findFirst().orElse(State.NOT_WORKING);
  }

  @Override
  public void terminate(JdbcSession probe) {
    probe.queryStrings("select pg_terminate_backend(pid) from pg_stat_activity where " + condition);
  }
}
