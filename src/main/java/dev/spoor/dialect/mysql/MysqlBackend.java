package dev.spoor.dialect.mysql;

import dev.spoor.jdbc.JdbcSession;
import dev.spoor.jdbc.SqlFragment;
import dev.spoor.jdbc.spi.Backend;
import java.util.List;
import java.util.Set;

/**
 * A connection's row in the process list, where an account needs no privilege to see its own.
 *
 * @param host the client's address and port, since another server can have the same {@code id}
 * @param busyState the state of a backend that has a statement and shows no network wait
 */
record MysqlBackend(long id, String host, State busyState) implements Backend {
  private static final Set<String> NETWORK_WAITS =
      Set.of("Writing to net", "Reading from net", "Sending to client", "Receiving from client");

  static MysqlBackend identify(JdbcSession session, State busyState) {
    String query =
        "select connection_id(), coalesce(max(host), '') from information_schema.processlist where id = connection_id()";
    return session
        .queryList(
            SqlFragment.of(query),
            row -> new MysqlBackend(row.getLong(1), row.getString(2), busyState))
        .get(0);
  }

  @Override
  public State queryState(JdbcSession probe) {
    return host.isEmpty()
        ? State.UNKNOWN
        : queryStates(probe).stream().findFirst().orElse(State.NOT_WORKING);
  }

  @Override
  public void terminate(JdbcSession probe) {
    if (!queryStates(probe).isEmpty()) {
      probe.execute("kill " + id);
    }
  }

  private List<State> queryStates(JdbcSession probe) {
    String query =
        "select command, coalesce(state, '') from information_schema.processlist where id = ? and host = ?";
    return probe.queryList(
        SqlFragment.of(query, id, host),
        row ->
            "Sleep".equals(row.getString(1)) || NETWORK_WAITS.contains(row.getString(2))
                ? State.NOT_WORKING
                : busyState);
  }
}
