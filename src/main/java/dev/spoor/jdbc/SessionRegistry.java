package dev.spoor.jdbc;

import dev.spoor.context.JobContext;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

/** The sessions of one context that have a transaction on a server, by the thread that began it. */
public final class SessionRegistry implements JobContext.Resource {
  private final JobContext context;
  private final Map<JdbcSession, Thread> owners = new ConcurrentHashMap<>();

  private SessionRegistry(JobContext context) {
    this.context = context;
  }

  public static SessionRegistry getShared(JobContext context) {
    return context.getResource(
        SessionRegistry.class, SessionRegistry.class, () -> new SessionRegistry(context));
  }

  /** A session that is handed to a worker thread keeps its first owner. */
  void register(JdbcSession session) {
    owners.putIfAbsent(session, Thread.currentThread());
  }

  void unregister(JdbcSession session) {
    owners.remove(session);
  }

  /** Aborts the connections of the transactions that {@code owner} began, which rolls them back. */
  public void abortSessions(Thread owner) {
    owners.forEach(
        (session, thread) -> {
          if (thread.equals(owner)) {
            // MariaDB's driver first asks the server, which may not answer.
            context.getExecutor().execute(session::abort);
          }
        });
  }

  @Override
  public void close() {
    owners.clear();
  }
}
