package dev.spoor.source;

/** What a route's consumer needs to wait for a server's own log, without a query. */
public interface LogFeed {
  /** Sets what runs, on any thread, when a change arrives. It must not block. */
  void setChangeListener(Runnable listener);

  /** Whether a pull may find a change. Costs no round trip. */
  boolean hasPendingChanges();

  /** Closes the connections that stay open between pulls. A later pull opens them again. */
  void stopReading();
}
